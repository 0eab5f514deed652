#include "archive/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

namespace gpurun {

Result<MappedFile> MappedFile::map(const Result<UniqueFd>& file) {
    if (!file)
        return fail(file.error());
    struct stat status{};
    if (fstat(file->get(), &status) != 0 || status.st_size == 0)
        return fail("it is empty");
    void* const data = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file->get(), 0);
    if (data == MAP_FAILED)
        return fail_errno(errno, "cannot map it");
    return MappedFile(static_cast<char*>(data), status.st_size);
}

void MappedFile::Unmap::operator()(char* data) const {
    munmap(data, size);
}

} // namespace gpurun
