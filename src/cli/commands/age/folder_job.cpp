#include "src/cli/commands/age/folder_job.h"

#include <algorithm>
#include <set>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/io/folder_tree.h"
#include "src/cli/secrets/path_checks.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

// More than cores, since each waits for the disk.
constexpr unsigned least_threads = 8;
constexpr unsigned most_threads = 32;
// Each takes 256 MiB.
constexpr unsigned most_scrypt_threads = 4;

// Returns whether the folder is new.
bool make_target(const std::string& input, const std::optional<std::string>& output) {
  struct stat source {};
  if (!output || stat(input.c_str(), &source) != 0) return false;
  if (mkdir(output->c_str(), (source.st_mode & 0777) | S_IRWXU) == 0) return true;
  if (errno != EEXIST) fail_with_errno(*output);
  return false;
}

class FolderRun {
 public:
  explicit FolderRun(const FolderJob& job)
      : job_(job),
        source_(job.input),
        target_is_new_(make_target(job.input, job.output)),
        target_(job.output.value_or(job.input)),
        in_place_(target_.is_same_folder(source_.open_folder("").get())),
        tree_(source_, &target_),
        failures_(tree_.failures) {}

  bool run() {
    choose_files();
    if (!in_place_) make_folders();
    convert_files();
    if ((job_.output_flags & GPUCRYPT_OUTPUT_NO_SYNC) == 0) sync_folders();
    for (const File& file : files_) {
      if (!file.failure.empty()) report(source_.full_path(file.input), file.failure);
    }
    if (failures_ != 0) warn(text("{} failed, among {} files", failures_, files_.size()));
    return failures_ == 0;
  }

 private:
  struct File {
    std::string input;
    std::string output;
    std::string failure = {};
  };

  void choose_files() {
    for (const auto& [path, size] : tree_.files) {
      const std::optional<std::string> name = job_.output_name(name_part(path));
      if (!name) continue;
      files_.push_back({path, folder_part(path) + *name});
      total_ += size;
    }
    if (const size_t others = tree_.files.size() - files_.size(); others != 0) {
      warn_unless_quiet(text("passed over {} of {} files, by whether their names end in {}", others,
                             tree_.files.size(), age_suffix));
    }
  }

  void make_folders() {
    for (const auto& [path, mode] : tree_.folders) {
      try {
        target_.make_folder(path, mode | S_IRWXU);
        changed_folders_.insert(path);
      } catch (const std::system_error& error) {
        report(target_.full_path(path), error.what());
      }
    }
    if (target_is_new_) changed_folders_.insert("../");
  }

  unsigned threads() const {
    return job_.uses_passphrase ? std::min(core_count(), most_scrypt_threads)
                                : std::clamp(core_count(), least_threads, most_threads);
  }

  void convert_files() {
    Progress progress(total_);
    parallel_for(files_.size(), threads(), [&](size_t i) {
      try {
        convert(files_[i], progress);
      } catch (const std::exception& error) {
        files_[i].failure = error.what();
      }
    });
    for (const File& file : files_) {
      if (file.failure.empty()) changed_folders_.insert(folder_part(file.output));
    }
  }

  void convert(const File& file, Progress& progress) const {
    if (in_place_ && file.output != file.input &&
        std::ranges::binary_search(files_, file.output, {}, &File::input)) {
      fail("its output would replace another input: use -o");
    }
    refuse_to_replace_keys(target_.full_path(file.output), job_.key_files);
    InputFile input(source_.open_regular_file(file.input).get(), source_.full_path(file.input));
    OutputFile output(
        target_.open_folder(folder_part(file.output)).get(), name_part(file.output),
        job_.output_flags | GPUCRYPT_OUTPUT_NO_FOLLOW | GPUCRYPT_OUTPUT_NO_FOLDER_SYNC);
    job_.convert(input, output, progress, files_.size() == 1 ? Overlap::writing : Overlap::none);
    output.commit();
  }

  void sync_folders() {
    const std::vector<std::string> folders(changed_folders_.begin(), changed_folders_.end());
    std::vector<std::string> causes(folders.size());
    parallel_for(folders.size(), threads(), [&](size_t i) {
      try {
        target_.sync_folder(folders[i]);
      } catch (const std::system_error& error) {
        causes[i] = error.what();
      }
    });
    for (size_t i = 0; i < folders.size(); ++i) {
      if (!causes[i].empty()) report(target_.full_path(folders[i]), "cannot sync: " + causes[i]);
    }
  }

  void report(const std::string& path, const std::string& cause) {
    warn_about_file(path, cause);
    ++failures_;
  }

  const FolderJob& job_;
  RootFolder source_;
  bool target_is_new_;
  RootFolder target_;
  bool in_place_;
  FolderTree tree_;
  size_t failures_;
  std::vector<File> files_;  // sorted by input
  uint64_t total_ = 0;
  std::set<std::string> changed_folders_;
};

}  // namespace

bool run_folder_job(const FolderJob& job) { return FolderRun(job).run(); }

}  // namespace gpucrypt::cli
