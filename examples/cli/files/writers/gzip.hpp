// Compresses by zlib what is written to it, and passes that on to a stream.
#pragma once

#include <array>
#include <new>
#include <ostream>

#include <zlib.h>

namespace cli {

/// It takes only whole blocks, as `write` and `<<` of a string give them.
class GzipBuffer final : public std::streambuf {
 public:
  explicit GzipBuffer(std::ostream& file) : file_(&file) {
    constexpr int gzip_window = MAX_WBITS + 16, memory_level = 8;
    if (deflateInit2(&state_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  GzipBuffer(const GzipBuffer&) = delete;
  ~GzipBuffer() override { deflateEnd(&state_); }

  void finish() { pack(nullptr, 0, Z_FINISH); }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    pack(bytes, count, Z_NO_FLUSH);
    return count;
  }

 private:
  void pack(const char* bytes, std::streamsize count, int ending) {
    state_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes));
    state_.avail_in = static_cast<uInt>(count);
    std::array<char, 1 << 16> block;
    do {
      state_.next_out = reinterpret_cast<Bytef*>(block.data());
      state_.avail_out = block.size();
      deflate(&state_, ending);
      file_->write(block.data(), std::ssize(block) - state_.avail_out);
    } while (state_.avail_out == 0);
  }

  std::ostream* file_;
  z_stream state_{};
};

}  // namespace cli
