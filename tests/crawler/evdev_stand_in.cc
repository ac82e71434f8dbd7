// Preloaded into the executor, this does the kernel's part of evdev for a named pipe: it describes
// a mouse, grants the grab to one holder, and gives ENODEV once the writer has gone. So the
// executor runs unchanged on a machine with no input device.
#include <dlfcn.h>
#include <linux/input.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <initializer_list>

namespace {

std::atomic<ino_t> mouse_inode = 0;

ino_t InodeOfPipe(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

void SetBits(std::initializer_list<int> codes, char* bits) {
  for (const int code : codes) bits[code / 8] = static_cast<char>(bits[code / 8] | 1 << code % 8);
}

int Answer(int descriptor, unsigned long request, char* answer) {
  if (request == EVIOCGRAB) {
    if (flock(descriptor, answer != nullptr ? LOCK_EX | LOCK_NB : LOCK_UN) == 0) return 0;
    errno = EBUSY;
    return -1;
  }
  const int size = _IOC_SIZE(request);
  std::memset(answer, 0, size);
  if (request == EVIOCGNAME(size)) std::strncpy(answer, "Emulated mouse", size);
  if (request == EVIOCGBIT(EV_REL, size)) SetBits({REL_X, REL_Y, REL_WHEEL}, answer);
  return size;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  char* const argument = va_arg(arguments, char*);
  va_end(arguments);
  if (_IOC_TYPE(request) == 'E' && InodeOfPipe(descriptor) != 0) {
    mouse_inode = InodeOfPipe(descriptor);
    return Answer(descriptor, request, argument);
  }
  static const auto real = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  return real(descriptor, request, argument);
}

extern "C" ssize_t read(int descriptor, void* bytes, size_t size) {
  static const auto real = reinterpret_cast<decltype(&read)>(dlsym(RTLD_NEXT, "read"));
  const ssize_t count = real(descriptor, bytes, size);
  if (count != 0 || mouse_inode == 0 || InodeOfPipe(descriptor) != mouse_inode) return count;
  errno = ENODEV;
  return -1;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
