#include "python/source.h"

#include <algorithm>
#include <map>

namespace gpurun {
namespace {

// Dots count, so that a dotted name is one token.
bool is_python_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || (c & 0x80) != 0;
}

class PythonScanner {
public:
    explicit PythonScanner(std::string_view source) : rest_(without_bom(source)) {}

    PythonSource scan() {
        constexpr size_t most_imports = 2000;
        while (!rest_.empty() && result_.imports.size() < most_imports) {
            const size_t indent = std::min(rest_.find_first_not_of(" \t"), rest_.size());
            read_logical_line();
            if (tokens_.empty() || indent > dead_block_indent_)
                continue;
            const bool dead = tokens_.size() == 3 && tokens_[0] == "if" &&
                              (tokens_[1].ends_with("TYPE_CHECKING") || tokens_[1] == "False");
            dead_block_indent_ = dead ? indent : SIZE_MAX;
            read_statements(indent > 0);
        }
        return std::move(result_);
    }

private:
    // A string's token keeps one opening quote, which tells it from a name.
    std::string_view take_string() {
        const char quote = rest_[0];
        const size_t width = rest_.size() > 2 && rest_[1] == quote && rest_[2] == quote ? 3 : 1;
        const std::string_view delimiter = rest_.substr(0, width);
        size_t end = width;
        while (end < rest_.size() && !(rest_[end] == quote && rest_.substr(end).starts_with(delimiter)) &&
               (width == 3 || rest_[end] != '\n'))
            end += rest_[end] == '\\' ? 2 : 1;
        const std::string_view token = rest_.substr(width - 1, end - width + 1);
        rest_.remove_prefix(std::min(end + width, rest_.size()));
        return token;
    }

    void read_logical_line() {
        tokens_.clear();
        for (int open = 0; !rest_.empty();) {
            const char c = rest_[0];
            size_t length = 1;
            if (is_python_name_character(c)) {
                while (length < rest_.size() && is_python_name_character(rest_[length]))
                    ++length;
                tokens_.push_back(rest_.substr(0, length));
            } else if (c == '"' || c == '\'') {
                tokens_.push_back(take_string());
                continue;
            } else if (c == '#' || c == '\\') {
                length = std::min(std::min(rest_.find('\n'), rest_.size()) + size_t(c == '\\'), rest_.size());
            } else if (c == '\n' && open <= 0) {
                return rest_.remove_prefix(1);
            } else if (c > ' ') {
                open += int(c == '(' || c == '[' || c == '{') - int(c == ')' || c == ']' || c == '}');
                tokens_.push_back(rest_.substr(0, 1));
            }
            rest_.remove_prefix(length);
        }
    }

    void read_statements(bool conditional) {
        for (size_t i = 0; i < tokens_.size(); ++i) {
            const std::string_view token = tokens_[i];
            const bool starts_statement = i == 0 || tokens_[i - 1] == ";" || tokens_[i - 1] == ":";
            conditional |= token == ":";
            if (starts_statement && (token == "import" || token == "from"))
                i = read_import(i, conditional);
            else if (token[0] == '"' || token[0] == '\'')
                read_literal(i);
            else if (token.starts_with("sys.path"))
                result_.changes_search_path = true;
            else if (token.contains(".cuda"))
                read_cuda_attribute(token);
        }
    }

    // Gives the index of the statement's last token.
    size_t read_import(size_t i, bool conditional) {
        const bool from = tokens_[i] == "from";
        if (from && i + 2 < tokens_.size())
            result_.imports.push_back({.module = std::string(tokens_[++i]), .conditional = conditional});
        else if (from)
            return i;
        for (; i + 1 < tokens_.size() && tokens_[i + 1] != ";"; ++i) {
            const std::string_view name = tokens_[i + 1];
            if (!is_python_name_character(name[0]) || name == "import" || name == "as")
                continue;
            if (tokens_[i] == "as")
                aliases_[name] = from ? "" : tokens_[i - 1];
            else if (from)
                result_.imports.back().names.emplace_back(name);
            else
                result_.imports.push_back(
                    {.module = std::string(aliases_[name] = name), .conditional = conditional});
        }
        return i;
    }

    void read_literal(size_t i) {
        constexpr size_t most_literals = 256;
        constexpr size_t longest_literal = 255;
        const std::string_view text = tokens_[i].substr(1);
        if (text.empty() || text.size() > longest_literal ||
            text.find_first_of(" \n") != std::string_view::npos)
            return;
        const std::string_view function = i >= 2 && tokens_[i - 1] == "(" ? tokens_[i - 2] : "";
        if (function.ends_with("import_module") || function.ends_with("run_module") ||
            function == "__import__")
            result_.imports.push_back({.module = std::string(text), .conditional = true});
        else if (result_.literals.size() < most_literals)
            result_.literals.emplace_back(text);
    }

    // After `import numba`, numba.cuda.jit needs no import of its own.
    void read_cuda_attribute(std::string_view token) {
        const auto alias = aliases_.find(token.substr(0, token.find(".cuda")));
        if (alias != aliases_.end() && !alias->second.empty())
            result_.imports.push_back({std::string(std::exchange(alias->second, "")), {"cuda"}, true});
    }

    std::string_view rest_;
    std::vector<std::string_view> tokens_;
    std::map<std::string_view, std::string_view> aliases_;
    size_t dead_block_indent_ = SIZE_MAX;
    PythonSource result_;
};

} // namespace

PythonSource scan_python(std::string_view source) {
    return PythonScanner(source).scan();
}

} // namespace gpurun
