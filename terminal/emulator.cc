#include "terminal/emulator.h"

#include <vterm.h>

#include <algorithm>
#include <utility>

namespace ptyd::terminal {
namespace {

constexpr std::string_view kForwardedControls = "\b\t\n\v\f\r\x0e\x0f";
constexpr std::string_view kForwardedEscapes = "DEHM";
constexpr std::string_view kForwardedCsis = "@ABCDEFGHIJKLMPSTXZ`adefgr";
constexpr int kSaveCursorMode = 1048;

bool OneOf(std::string_view codes, char code) { return codes.find(code) != std::string_view::npos; }

// libvterm makes only ASCII and the line-drawing set, which needs at most three bytes.
Glyph GlyphOf(uint32_t code_point) {
  const auto byte = [code_point](int mark, int shift) {
    return static_cast<char>(mark | (code_point >> shift & 0x3f));
  };
  if (code_point < 0x80) return Glyph(static_cast<char>(code_point));
  if (code_point < 0x800) return Glyph(std::string{byte(0xc0, 6), byte(0x80, 0)});
  return Glyph(std::string{byte(0xe0, 12), byte(0x80, 6), byte(0x80, 0)});
}

std::string Cup(Position position) {
  return Csi("", position.row + 1, ';' + std::to_string(position.col + 1) + 'H');
}

std::string DrawRows(const Grid& grid, bool ansi) {
  std::string output;
  for (int row = 0; row < grid.rows(); ++row) {
    const std::string text = grid.Render(row, ansi);
    if (!text.empty()) output += Cup({row, 0}) + text;
  }
  return output;
}

}  // namespace

struct Emulator::Callbacks {
  static int PutGlyph(VTermGlyphInfo* info, VTermPos position, void* user) {
    auto& self = *static_cast<Emulator*>(user);
    const Position at = {position.row, position.col};
    self.last_glyph_ = self.stood_in_for_ ? *self.stood_in_for_ : GlyphOf(info->chars[0]);
    self.last_width_ = info->width;
    self.at_margin_ = at.col + info->width >= self.main_.cols();
    if (self.modes_.insert()) self.active().ShiftLeft(at, -info->width, Pen());
    self.active().Put(at, self.last_glyph_, info->width, self.pen_);
    return 1;
  }

  static int Scroll(VTermRect rect, int up, int left, void* user) {
    auto& self = *static_cast<Emulator*>(user);
    const Pen blank = self.pen_.ForErasing();
    if (left != 0) {
      self.active().ShiftLeft({rect.start_row, rect.start_col}, left, blank);
      return 1;
    }
    if (rect.start_row == 0 && !self.on_alternate_ && !self.deleting_lines_)
      self.SaveInScrollback(up);
    self.active().ScrollUp(rect.start_row, rect.end_row, up, blank);
    return 1;
  }

  static int Erase(VTermRect rect, int /*selective*/, void* user) {
    auto& self = *static_cast<Emulator*>(user);
    for (int row = rect.start_row; row < rect.end_row; ++row) {
      self.active().Erase(row, rect.start_col, rect.end_col, self.pen_.ForErasing());
    }
    return 1;
  }
};

// libvterm 0.3.3 never enlarges its table of rows, so it starts with as many as there can be.
Emulator::Emulator(int cols, int rows)
    : main_(cols, rows),
      alternate_(cols, rows),
      vterm_(vterm_new(kTallestScreen, cols), vterm_free) {
  static constexpr VTermStateCallbacks kCallbacks = {
      .putglyph = Callbacks::PutGlyph, .scrollrect = Callbacks::Scroll, .erase = Callbacks::Erase};
  vterm_set_utf8(vterm_.get(), 1);
  state_ = vterm_obtain_state(vterm_.get());
  vterm_state_set_callbacks(state_, &kCallbacks, this);
  vterm_state_reset(state_, /*hard=*/1);
  vterm_set_size(vterm_.get(), rows, cols);
}

Emulator::~Emulator() = default;

void Emulator::Apply(const Token& token) {
  modes_.Apply(token);
  if (token.kind == Token::kText) Write(token.text);
  if (token.kind == Token::kCharacter) ApplyCharacter(token);
  if (token.kind == Token::kEscape) ApplyEscape(token);
  if (token.kind == Token::kCsi) ApplyCsi(token);
  if (token.kind == Token::kControl && OneOf(kForwardedControls, token.code)) {
    Write({&token.code, 1});
  }
}

void Emulator::ApplyCharacter(const Token& token) {
  if (IsC1Control(token.code_point)) return;
  const int width = CharacterWidth(token.code_point);
  if (width > 0) return Print(Glyph(token.text), width);
  const Position at = cursor();
  active().AddMark({at.row, at_margin_ ? at.col : at.col - 1}, token.text);
}

void Emulator::ApplyEscape(const Token& token) {
  if (token.IsEscape('7')) saved_ = {cursor(), pen_};
  if (token.IsEscape('8')) Restore(saved_.value_or(SavedCursor()));
  if (token.IsEscape('c')) Reset();
  if (token.intermediate == 0 && OneOf(kForwardedEscapes, token.code)) {
    Write(std::string{kEsc, token.code});
  }
  if (OneOf("()", token.intermediate) || (token.intermediate == '#' && token.code == '8')) {
    Write(std::string{kEsc, token.intermediate, token.code});
  }
}

void Emulator::ApplyCsi(const Token& token) {
  if (token.IsCsi('m')) return pen_.Apply(token);
  if (token.IsCsi('s')) saved_ = {cursor(), pen_};
  if (token.IsCsi('u')) Restore(saved_.value_or(SavedCursor()));
  if (token.IsCsi('p', 0, '!')) SoftReset();
  if (token.IsCsi('J') && token.Parameter(0) == 3) scrollback_.clear();
  if (token.IsCsi('b') && last_width_ > 0) {
    const int count = std::min(token.Parameter(0, 1), main_.cols());
    for (int i = 0; i < count; ++i) Print(last_glyph_, last_width_);
  }
  if (token.IsCsi('h', '?') || token.IsCsi('l', '?')) {
    for (size_t i = 0; i < token.parameter_count; ++i) {
      ApplyPrivateMode(token.Parameter(i), token.code == 'h');
    }
  }
  if (token.IsCsi(token.code) && OneOf(kForwardedCsis, token.code)) Forward(token);
}

void Emulator::ApplyPrivateMode(int mode, bool on) {
  if (mode == kOriginMode || mode == kAutoWrap) Write(Csi("?", mode, on ? "h" : "l"));
  if (IsAlternateScreenMode(mode)) SwitchScreen(on, /*with_cursor=*/mode == kAlternateScreen);
  if (mode == kSaveCursorMode && on) saved_ = {cursor(), pen_};
  if (mode == kSaveCursorMode && !on) Restore(saved_.value_or(SavedCursor()));
}

void Emulator::Forward(const Token& csi) {
  // As in tmux, clearing the rest of a full line spares its last character.
  if (csi.code == 'K' && csi.Parameter(0) == 0 && at_margin_) return;
  if (csi.code == 'r' && !SetsMargins(csi)) return;
  const auto parameter = [&csi](size_t index) {
    return csi.Parameter(index) == 0 ? "" : std::to_string(csi.Parameter(index));
  };
  deleting_lines_ = csi.code == 'M';
  Write("\x1b[" + parameter(0) + ';' + parameter(1) + csi.code);
  deleting_lines_ = false;
}

// libvterm's own width tables are years behind the C library's, which programs go by.
void Emulator::Print(const Glyph& glyph, int width) {
  stood_in_for_ = glyph;
  Write(width == 2 ? "\u4e00" : "\u00e9");
  stood_in_for_.reset();
}

void Emulator::Write(std::string_view bytes) {
  at_margin_ = false;
  vterm_input_write(vterm_.get(), bytes.data(), bytes.size());
}

Position Emulator::cursor() const {
  VTermPos position = {};
  vterm_state_get_cursorpos(state_, &position);
  // After a wide character at the margin, libvterm stays on its first half.
  return {position.row, at_margin_ ? main_.cols() - 1 : position.col};
}

std::string Emulator::CursorTo(Position position) const {
  return Cup({std::max(position.row - modes_.RowsAboveOrigin(), 0), position.col});
}

void Emulator::MoveTo(Position position) { Write(CursorTo(position)); }

void Emulator::Restore(const SavedCursor& saved) {
  MoveTo(saved.position);
  pen_ = saved.pen;
}

void Emulator::SwitchScreen(bool alternate, bool with_cursor) {
  if (alternate == on_alternate_) return;
  on_alternate_ = alternate;
  alternate_ = Grid(main_.cols(), main_.rows());
  if (alternate) left_main_ = {cursor(), pen_};
  if (!alternate && with_cursor) Restore(left_main_);
}

void Emulator::SoftReset() {
  const Position position = cursor();
  Write("\x1b[?6l\x1b[?7h\x1b[r\x1b(B\x1b)B\x0f");
  Restore({position, Pen()});
}

void Emulator::Reset() {
  SwitchScreen(/*alternate=*/false, /*with_cursor=*/false);
  pen_ = Pen();
  saved_.reset();
  Write("\033c");
}

void Emulator::Resize(int cols, int rows) {
  if (cols == main_.cols() && rows == main_.rows()) return;
  Position position = cursor();
  if (at_margin_) position.col = main_.cols();
  FitRows(active(), rows, position);
  if (on_alternate_) FitRows(main_, rows, left_main_.position);
  main_.Resize(cols, rows);
  alternate_.Resize(cols, rows);
  modes_.ClearMargins();
  Write("\x1b[r");
  vterm_set_size(vterm_.get(), rows, cols);
  MoveTo(position);
}

// A shrinking screen loses the rows below the cursor first, and then those at the top.
void Emulator::FitRows(Grid& grid, int rows, Position& cursor) {
  const int excess = cursor.row + 1 - rows;
  if (excess <= 0) return;
  if (&grid == &main_) SaveInScrollback(excess);
  grid.ScrollUp(0, grid.rows(), excess, Pen());
  cursor.row -= excess;
}

void Emulator::SkipTo(const Pen& pen) {
  pen_ = pen;
  Write("\r");
}

void Emulator::SaveInScrollback(int rows) {
  for (int row = 0; row < std::min(rows, main_.rows()); ++row) {
    if (scrollback_.size() == kScrollbackLines) scrollback_.pop_front();
    scrollback_.push_back(main_.Render(row, /*ansi=*/true));
  }
}

std::string Emulator::Redraw(bool ansi) const {
  std::string output = DrawRows(main_, ansi);
  if (on_alternate_) {
    output += Cup(left_main_.position) + Csi("?", kAlternateScreen, "h\x1b[2J");
    output += DrawRows(alternate_, ansi);
  } else if (saved_) {
    output += Cup(saved_->position) + "\0337";
  }
  output += modes_.EstablishOnScreen();
  if (!at_margin_) return output + CursorTo(cursor()) + pen_.Sgr();
  // Only printing the row's last character again makes the next one wrap.
  const Position last = {cursor().row, std::max(main_.cols() - last_width_, 0)};
  return output + CursorTo(last) + grid().RenderCell(last) + pen_.Sgr();
}

}  // namespace ptyd::terminal
