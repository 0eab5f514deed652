#pragma once

#include "base/owners.h"
#include "base/result.h"

#include <string_view>

namespace gpurun {

// A whole file as bytes. Only the pages that are touched cost memory.
class MappedFile {
public:
    static Result<MappedFile> map(const Result<UniqueFd>& file);

    std::string_view bytes() const { return {data_.get(), data_.get_deleter().size}; }

private:
    struct Unmap {
        size_t size;
        void operator()(char* data) const;
    };
    MappedFile(char* data, size_t size) : data_(data, Unmap{size}) {}

    std::unique_ptr<char, Unmap> data_;
};

} // namespace gpurun
