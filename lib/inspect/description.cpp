#include "inspect/description.h"

namespace gpurun {
namespace {

// Each word, and each pair of neighbours.
void offer_words(std::string_view text, Matcher& matcher) {
    const std::string lower = lowercase(text);
    std::string_view previous;
    for (const std::string_view word : split(lower, " \t\n.,;:!?()/\"'-")) {
        matcher.offer(Source::words, word);
        matcher.offer(Source::words, formatted("{} {}", previous, word));
        previous = word;
    }
}

} // namespace

void read_description(const DesktopEntry& entry, Matcher& matcher) {
    for (const std::string& category : entry.list("Categories"))
        matcher.offer(Source::categories, category);
    for (const std::string& type : entry.list("MimeType"))
        matcher.offer(Source::mime_types, lowercase(type));
    for (const char* key : {"Name", "GenericName", "Comment", "Keywords"})
        offer_words(entry.value(key), matcher);
}

} // namespace gpurun
