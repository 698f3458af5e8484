#pragma once

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/arena.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/share.h"

namespace ptyd {

// A request and the memory that it takes, which is claimed for as long as it lives. That can be
// fifty times the size of its frame, so it is measured and not estimated. It may be made and
// destroyed on any thread.
class ParsedRequest {
 public:
  // Null if `frame` is not a request.
  static std::unique_ptr<ParsedRequest> Parse(std::string_view frame, Allowance& memory);

  wire::Request& get() const { return *request_; }
  // Set if there was no room for it. Only its id is kept then.
  const absl::Status& refusal() const { return refusal_; }
  // Whether destroying it would take too long for a turn of the loop.
  bool is_huge() const;

 private:
  explicit ParsedRequest(Allowance& memory);

  void Clear();

  Allowance::Claim claim_;
  google::protobuf::Arena arena_;
  wire::Request* request_ = nullptr;
  absl::Status refusal_;
};

// Destroys a huge request off the loop, and any other at once. It may be null.
void FreeRequest(std::unique_ptr<ParsedRequest> request, Share& share);

}  // namespace ptyd
