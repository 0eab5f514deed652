#include "client/ctl/desktop/commands.h"

#include "client/ctl/desktop/completion.h"
#include "client/ctl/desktop/menu_commands.h"
#include "client/ctl/desktop/shell_commands.h"

namespace gpurun {

void add_desktop_commands(CommandLine& gpurunctl) {
    add_menu_commands(gpurunctl);
    add_shell_commands(gpurunctl);
    add_completion_command(gpurunctl);
}

} // namespace gpurun
