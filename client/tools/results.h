#pragma once

#include <cstddef>
#include <string>

#include "client/tools/exit_watch.h"
#include "client/tools/json.h"
#include "ptyd/screen.h"
#include "ptyd/session.h"
#include "ptyd/text.h"

// The JSON that a model reads.
namespace ptyd::tools {

// Kept with the session, so that a later server can list it too.
void AnnotateDescription(const std::string& description, Annotations& annotations);

// How every result but a list starts: `type`, `id`, and what the session is doing or how it ended.
Json ResultFor(const char* type, const SessionInfo& session);
Json ListEntry(const SessionInfo& session);
Json NoticeJson(const ExitNotice& notice);

// Adds `lines`, `totalLines` and `cursor`, and says what is missing. `text.omitted_lines` are taken
// to be from its middle.
void AddText(Text text, size_t budget, Json& result);
// Only says what is no longer kept.
void AddGaps(const Text& text, Json& result);
// Adds `screen` in place of lines.
void AddScreen(const Screen& screen, Json& result);
void NoteIfApproximate(const Screen& screen, Json& result);

// `remarks` has a `note`, a `sandbox`, both or neither.
void AddRemarks(const Json& remarks, Json& result);

// Adds a sentence to `note`, which tells the model what it has not seen and how to see it.
void AddNote(const std::string& sentence, Json& result);

}  // namespace ptyd::tools
