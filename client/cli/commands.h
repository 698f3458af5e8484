#pragma once

#include <memory>

#include "client/command_line/command.h"

// ptyctl's subcommands, which are in commands/. To add one, write a Command there, declare its
// factory here, and give it a row in commands.cc. --help and the shells' completions follow.
namespace ptyd::cli {

std::unique_ptr<Command> MakeAttachCommand();
std::unique_ptr<Command> MakeBridgeCommand();
std::unique_ptr<Command> MakeCheckCommand();
std::unique_ptr<Command> MakeCompleteCommand();
std::unique_ptr<Command> MakeDetachCommand();
std::unique_ptr<Command> MakeExecCommand();
std::unique_ptr<Command> MakeExportCommand();
std::unique_ptr<Command> MakeHistoryCommand();
std::unique_ptr<Command> MakeKeysCommand();
std::unique_ptr<Command> MakeListCommand();
std::unique_ptr<Command> MakeMcpCommand();
std::unique_ptr<Command> MakeMetricsCommand();
std::unique_ptr<Command> MakePolicyCheckCommand();
std::unique_ptr<Command> MakePolicyExplainCommand();
std::unique_ptr<Command> MakeReadCommand();
std::unique_ptr<Command> MakeRecordingsCommand();
std::unique_ptr<Command> MakeRemoveCommand();
std::unique_ptr<Command> MakeRenameCommand();
std::unique_ptr<Command> MakeReplayCommand();
std::unique_ptr<Command> MakeResizeCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeSandboxAllowCommand();
std::unique_ptr<Command> MakeSandboxDenyCommand();
std::unique_ptr<Command> MakeSandboxHomesCommand();
std::unique_ptr<Command> MakeSandboxListCommand();
std::unique_ptr<Command> MakeSandboxLogCommand();
std::unique_ptr<Command> MakeSandboxPublishCommand();
std::unique_ptr<Command> MakeSandboxRemoveCommand();
std::unique_ptr<Command> MakeSandboxRequestsCommand();
std::unique_ptr<Command> MakeSandboxStatusCommand();
std::unique_ptr<Command> MakeScreenCommand();
std::unique_ptr<Command> MakeSignalCommand();
std::unique_ptr<Command> MakeSpawnCommand();
std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeStopCommand();
std::unique_ptr<Command> MakeTopCommand();
std::unique_ptr<Command> MakeWaitCommand();
std::unique_ptr<Command> MakeWebCommand();
std::unique_ptr<Command> MakeWriteCommand();

}  // namespace ptyd::cli
