#include "supervisor/ipc/launch_record.h"

namespace ptyd {

std::string EncodeLaunchRecord(const LaunchRecord& record) {
  return std::string(kLaunchRecordVersion) + ipc::Encode(record);
}

}  // namespace ptyd
