#pragma once

#include "base/json.h"
#include "base/text.h"

namespace gpurun {

enum class Style { plain, bold, dim, good, warning, bad };

// Makes `text` printable(), and colours it if standard output is a terminal and NO_COLOR is unset.
std::string styled(std::string_view text, Style style);

// One line of printable() text.
void print_line(std::string_view text = "", Style style = Style::plain);
void print_json(const Json& document);

class Table {
public:
    struct Cell {
        Cell(std::string cell_text, Style cell_style = Style::plain)
            : text(std::move(cell_text)), style(cell_style) {}
        Cell(const char* cell_text) : text(cell_text) {}

        std::string text;
        Style style = Style::plain;
    };

    // Without headings, the table is a list of aligned rows.
    explicit Table(const Strings& headings = {});
    void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
    std::string render() const;
    void print() const;

private:
    std::vector<std::vector<Cell>> rows_;
};

} // namespace gpurun
