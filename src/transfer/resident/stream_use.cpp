#include "src/transfer/resident/stream_use.h"

#include <algorithm>
#include <deque>

#include "src/transfer/resident/per_device.h"

namespace gpucrypt::transfer {

struct StreamRecord {
  uint64_t stream_id = 0;
  std::atomic<unsigned> holders{0};
  LastUse last_use;

  // Launches on one stream take turns with the workspace. This is held for as long as a StreamUse.
  std::mutex turn;
  std::shared_ptr<ResidentBlock> workspace;
};

namespace {

// Nobody tells us that a stream has ended, so beyond this many the idle ones give up their records.
constexpr size_t records_kept = 32;

class StreamRecords {
 public:
  explicit StreamRecords(const std::shared_ptr<device::Device>& device) : device_(*device) {}

  StreamRecord& hold(uint64_t stream_id) {
    const std::lock_guard lock(lock_);
    auto found = std::find_if(records_.begin(), records_.end(), [&](const StreamRecord& each) {
      return each.stream_id == stream_id;
    });
    StreamRecord& record = found != records_.end() ? *found : spare();
    record.stream_id = stream_id;
    ++record.holders;
    return record;
  }

 private:
  StreamRecord& spare() {
    for (size_t tried = 0; records_.size() >= records_kept && tried < records_kept; ++tried) {
      StreamRecord& record = records_[next_++ % records_.size()];
      if (record.holders == 0 && record.last_use.event->is_done()) return record;
    }
    device::PooledEvent event = device_.take_event(device::EventKind::plain);
    StreamRecord& record = records_.emplace_back();
    record.last_use.event = std::move(event);
    return record;
  }

  device::Device& device_;
  std::mutex lock_;
  std::deque<StreamRecord> records_;
  size_t next_ = 0;
};

}  // namespace

StreamUse::~StreamUse() {
  if (record_ == nullptr) return;
  record_->turn.unlock();
  --record_->holders;
}

StreamRecord& StreamUse::record() {
  if (record_ == nullptr) {
    record_ = &per_device<StreamRecords>(device_).hold(stream_.id());
    record_->turn.lock();
  }
  return *record_;
}

void StreamUse::keep(const std::shared_ptr<ResidentBlock>& block) {
  stream_.is_capturing() ? stream_.give_to_graph(block) : block->add_user(record().last_use);
}

void* StreamUse::workspace(size_t size) {
  if (!stream_.is_capturing() && record().workspace != nullptr &&
      record().workspace->size() >= size) {
    return record().workspace->data();
  }
  const auto block = std::make_shared<ResidentBlock>(ResidentPool::of(device_), size);
  keep(block);
  stream_.zero(block->data(), block->size());
  if (!stream_.is_capturing()) record().workspace = block;
  return block->data();
}

void StreamUse::launched() {
  if (record_ == nullptr) return;
  const std::lock_guard lock(record_->last_use.lock);
  stream_.record(*record_->last_use.event);
}

}  // namespace gpucrypt::transfer
