#include "pe/pe_image.h"

#include <algorithm>

// Offsets are those of Microsoft's "PE Format" specification.

namespace gpurun {
namespace {

std::string_view tail_from(std::string_view bytes, uint64_t offset) {
    return bytes.substr(std::min<uint64_t>(offset, bytes.size()));
}

// Little-endian; zero past the end, which also ends every table.
uint32_t number_at(std::string_view bytes, uint64_t offset, size_t size = 4) {
    const std::string_view field = tail_from(bytes, offset).substr(0, size);
    uint32_t value = 0;
    for (size_t i = 0; i < size && field.size() == size; ++i)
        value |= uint32_t{static_cast<unsigned char>(field[i])} << (8 * i);
    return value;
}

class PeReader {
public:
    PeReader(std::string_view bytes, std::string_view header)
        : bytes_(bytes), optional_header_(tail_from(header, 24)) {
        constexpr size_t most_sections = 96;
        sections_ = tail_from(optional_header_, number_at(header, 20, 2));
        section_count_ = std::min<size_t>(number_at(header, 6, 2), most_sections);
        is_64_bit_ = number_at(optional_header_, 0, 2) == 0x20B;
    }

    Result<PeImage> read() const {
        if (!is_64_bit_ && number_at(optional_header_, 0, 2) != 0x10B)
            return fail("its optional header is missing or of an unknown kind");
        if (sections_.size() < section_count_ * section_size)
            return fail("it ends inside its section table");
        if (const uint32_t imports = directory(import_directory); imports != 0 && at(imports).empty())
            return fail("its import table is outside the file");
        PeImage image;
        read_imports(image);
        image.discrete_request = discrete_request();
        return image;
    }

private:
    static constexpr size_t section_size = 40;
    static constexpr size_t export_directory = 0;
    static constexpr size_t import_directory = 1;
    static constexpr size_t delay_import_directory = 13;
    static constexpr size_t most_libraries = 256;

    uint32_t directory(size_t index) const {
        const size_t count_offset = is_64_bit_ ? 108 : 92;
        const bool present = index < number_at(optional_header_, count_offset);
        return present ? number_at(optional_header_, count_offset + 4 + index * 8) : 0;
    }

    // From a relative virtual address to the end of its section's data.
    std::string_view at(uint32_t address) const {
        for (size_t i = 0; i < section_count_ && address != 0; ++i) {
            const std::string_view section = tail_from(sections_, i * section_size);
            const uint32_t start = number_at(section, 12);
            const std::string_view data =
                tail_from(bytes_, number_at(section, 20)).substr(0, number_at(section, 16));
            if (address >= start && address - start < data.size())
                return data.substr(address - start);
        }
        return {};
    }

    std::string_view name_at(uint32_t address) const {
        constexpr size_t longest_name = 128;
        const std::string_view text = at(address).substr(0, longest_name);
        return text.substr(0, text.find('\0'));
    }

    void read_imports(PeImage& image) const {
        const std::string_view imports = at(directory(import_directory));
        for (size_t entry = 0; entry < most_libraries * 20 && number_at(imports, entry + 12) != 0;
             entry += 20) {
            const uint32_t lookups = number_at(imports, entry);
            add_library(image, number_at(imports, entry + 12),
                        lookups != 0 ? lookups : number_at(imports, entry + 16));
        }
        const std::string_view delayed = at(directory(delay_import_directory));
        for (size_t entry = 0; entry < most_libraries * 32 && number_at(delayed, entry + 4) != 0; entry += 32)
            add_library(image, number_at(delayed, entry + 4), number_at(delayed, entry + 16));
    }

    void add_library(PeImage& image, uint32_t name_address, uint32_t lookups_address) const {
        constexpr size_t most_functions = 512;
        const std::string name = lowercase(name_at(name_address));
        if (name.empty())
            return;
        image.libraries.push_back(name);
        if (name != "opengl32.dll" && name != "glu32.dll")
            return;
        const std::string_view lookups = at(lookups_address);
        Strings& functions = image.opengl_functions;
        for (size_t entry = 0; number_at(lookups, entry) != 0 && functions.size() < most_functions;
             entry += is_64_bit_ ? 8 : 4)
            functions.emplace_back(name_at(number_at(lookups, entry) + 2));
    }

    std::string discrete_request() const {
        constexpr size_t most_exports = 65536;
        const std::string_view exports = at(directory(export_directory));
        const std::string_view addresses = at(number_at(exports, 28));
        const std::string_view names = at(number_at(exports, 32));
        const std::string_view ordinals = at(number_at(exports, 36));
        const size_t count = std::min({size_t{number_at(exports, 24)}, names.size() / 4, most_exports});
        for (size_t i = 0; i < count; ++i) {
            const std::string_view name = name_at(number_at(names, i * 4));
            if (name != "NvOptimusEnablement" && name != "AmdPowerXpressRequestHighPerformance")
                continue;
            const uint32_t variable = number_at(addresses, uint64_t{number_at(ordinals, i * 2, 2)} * 4);
            if ((number_at(at(variable), 0, 1) & 1) != 0) // Zero means no opinion.
                return std::string(name);
        }
        return "";
    }

    std::string_view bytes_;
    std::string_view optional_header_;
    std::string_view sections_;
    size_t section_count_ = 0;
    bool is_64_bit_ = false;
};

} // namespace

Result<PeImage> parse_pe(std::string_view bytes) {
    const std::string_view header = tail_from(bytes, number_at(bytes, 0x3C));
    if (!bytes.starts_with("MZ") || !header.starts_with(std::string_view("PE\0\0", 4)))
        return fail("it has no PE header");
    return PeReader(bytes, header).read();
}

} // namespace gpurun
