#pragma once

// The environment variables that ptyd sets in a session.
namespace ptyd {

// These three tell a command where it runs. A spawn asks for them by having the first, with any
// value. The values that a caller sends are never used.
inline constexpr char kSessionVariable[] = "PTYD_SESSION";
inline constexpr char kProfileVariable[] = "PTYD_PROFILE";
// Only in a sandbox that has a name.
inline constexpr char kSandboxVariable[] = "PTYD_SANDBOX";

// With this, a daemon of release 0.1.0 leaves the id empty, and not that of an outer session.
inline constexpr char kAskForSessionVariables[] = "PTYD_SESSION=";

// ssh's own, which a session can have replaced by a link that follows its viewers.
inline constexpr char kSshAgentVariable[] = "SSH_AUTH_SOCK";

}  // namespace ptyd
