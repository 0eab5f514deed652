#pragma once

#include "elf/library_search.h"

#include <deque>

namespace gpurun {

// Walks a program's libraries breadth first, as ld.so loads them: each name and each file once.
class Closure {
public:
    struct Request {
        std::string name;
        bool optional = false; // Its absence is no problem, as with dlopen.
    };
    using Requests = std::vector<Request>;
    // Sees each object while its file is open, and answers with the libraries to load for it.
    using Visitor = std::function<Requests(const LoadedObject&, const ElfFile&, const Request& cause)>;

    Closure(View& view, Strings library_path, Visitor visitor);

    // `path` has no symbolic links in it, because the program's $ORIGIN has none.
    void load_program(const std::string& path);
    // As if the program called dlopen.
    void load_more(const Requests& requests);

    // Null unless the program could be read.
    const LoadedObject* program() const { return objects_.empty() ? nullptr : &objects_.front(); }
    LibrarySearch& search() { return search_.value(); }
    const Strings& problems() const { return problems_; }

private:
    void add(LoadedObject object, const ElfFile& file, const Request& cause);
    void load_pending();

    View& view_;
    Strings library_path_;
    Visitor visitor_;
    std::optional<LibrarySearch> search_;
    std::deque<LoadedObject> objects_;
    std::deque<std::pair<Request, const LoadedObject*>> pending_;
    std::set<std::string> names_;
    std::set<FileIdentity> files_;
    Strings problems_;
};

} // namespace gpurun
