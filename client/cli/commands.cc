#include "client/cli/commands.h"

namespace ptyd::cli {
namespace {

// In the order of --help.
constexpr CommandEntry kCommands[] = {
    {"check", "Check that the supervisor works, or say how to fix it", MakeCheckCommand},
    {"run", "Run a command attached, and exit as it did", MakeRunCommand},
    {"spawn", "Start a command in the background, and print its id", MakeSpawnCommand},
    {"exec", "Run a line in a session's shell, and exit with its status", MakeExecCommand},
    {"list", "List sessions", MakeListCommand, "ls", /*takes_many_hosts=*/true},
    {"top", "Show the CPU and memory that live sessions use", MakeTopCommand},
    {"status", "Show one session in full", MakeStatusCommand},
    {"read", "Print a session's output", MakeReadCommand, "logs"},
    {"write", "Send text to a session", MakeWriteCommand},
    {"keys", "Press keys in a session", MakeKeysCommand},
    {"wait", "Wait for a session's end, for text, or until it needs input", MakeWaitCommand},
    {"screen", "Print a session's screen as a person would see it", MakeScreenCommand},
    {"attach", "Join a session from this terminal", MakeAttachCommand},
    {"detach", "Detach the terminals that have joined a session", MakeDetachCommand},
    {"rename", "Give a session another name", MakeRenameCommand},
    {"resize", "Change a session's terminal size", MakeResizeCommand},
    {"signal", "Send a signal to a session", MakeSignalCommand},
    {"stop", "End all of a session's processes, and keep its output", MakeStopCommand, "kill"},
    {"rm", "Stop sessions and forget them", MakeRemoveCommand},
    {"history", "Show past spawns, denials, stops and ends", MakeHistoryCommand},
    {"recordings", "List or delete recordings", MakeRecordingsCommand},
    {"replay", "Play a session's recording on this terminal", MakeReplayCommand},
    {"export", "Print a session's recording as asciicast", MakeExportCommand},
    {"metrics", "Print figures for Prometheus", MakeMetricsCommand},
    {"sandbox list", "List sandboxes", MakeSandboxListCommand, "sandbox ls"},
    {"sandbox status", "Show what a sandbox can write, read and reach", MakeSandboxStatusCommand},
    {"sandbox rm", "End sandboxes, and stop their sessions", MakeSandboxRemoveCommand},
    {"sandbox homes", "List or delete sandboxes' private homes", MakeSandboxHomesCommand},
    {"sandbox log", "Print a sandbox's connections and refusals", MakeSandboxLogCommand,
     "sandbox logs"},
    {"sandbox requests", "List the hosts that wait for an answer", MakeSandboxRequestsCommand},
    {"sandbox allow", "Let a sandbox reach a host", MakeSandboxAllowCommand},
    {"sandbox deny", "Refuse a sandbox a host", MakeSandboxDenyCommand},
    {"sandbox publish", "Make a sandbox's port reachable on 127.0.0.1", MakeSandboxPublishCommand},
    {"policy check", "Validate a policy file", MakePolicyCheckCommand},
    {"policy explain", "Say what the policy would do with a command", MakePolicyExplainCommand},
    {"mcp", "Serve the agent tools to an MCP host", MakeMcpCommand},
    {"web", "Serve the browser terminal and the HTTP API", MakeWebCommand},
    {"bridge", "", MakeBridgeCommand},
    {"complete", "", MakeCompleteCommand},
};

}  // namespace

std::span<const CommandEntry> Commands() { return kCommands; }

}  // namespace ptyd::cli
