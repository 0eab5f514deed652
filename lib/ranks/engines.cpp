#include "ranks/engines.h"

#include "ranks/ports.h"

namespace gpurun {
namespace {

std::optional<unsigned> number_in(const Environment& environment, std::string_view variable) {
    return parse_integer<unsigned>(environment.value(variable));
}

std::optional<RankPlace> make_place(std::optional<unsigned> rank, std::optional<unsigned> world_size,
                                    std::optional<unsigned> local_rank, std::optional<unsigned> local_size) {
    if (!rank || !world_size || !local_rank || *rank >= *world_size)
        return std::nullopt;
    const unsigned here = std::max(local_size.value_or(*world_size), *local_rank + 1);
    return RankPlace{*rank, *world_size, *local_rank, here, *rank / here, (*world_size + here - 1) / here};
}

// From a list such as "4(x2),1".
std::optional<unsigned> tasks_on_node(std::string_view list, unsigned node) {
    for (const std::string_view run : split(list, ",")) {
        const auto numbers = split(run, "(x)");
        const unsigned repeats = numbers.size() == 2 ? parse_integer<unsigned>(numbers[1]).value_or(1) : 1;
        if (node < repeats)
            return numbers.empty() ? std::nullopt : parse_integer<unsigned>(numbers[0]);
        node -= repeats;
    }
    return std::nullopt;
}

// From a list such as "rack[1-2]-gpu[03,07],login".
std::string first_host(std::string_view list) {
    std::string host;
    bool in_brackets = false;
    bool skipping = false;
    for (const char letter : list) {
        if (letter == '[' || letter == ']') {
            in_brackets = letter == '[';
            skipping = false;
        } else if (in_brackets && (letter == ',' || letter == '-')) {
            skipping = true;
        } else if (letter == ',') {
            break;
        } else if (!skipping) {
            host += letter;
        }
    }
    return host;
}

std::optional<EngineRank> open_mpi_rank(const Environment& environment) {
    const auto place = make_place(number_in(environment, "OMPI_COMM_WORLD_RANK"),
                                  number_in(environment, "OMPI_COMM_WORLD_SIZE"),
                                  number_in(environment, "OMPI_COMM_WORLD_LOCAL_RANK"),
                                  number_in(environment, "OMPI_COMM_WORLD_LOCAL_SIZE"));
    if (!place)
        return std::nullopt;
    return EngineRank{.place = *place, .job = environment.value("PMIX_NAMESPACE")};
}

// MPICH and Intel MPI. They do not name the job.
std::optional<EngineRank> hydra_rank(const Environment& environment) {
    const auto place =
        make_place(number_in(environment, "PMI_RANK"), number_in(environment, "PMI_SIZE"),
                   number_in(environment, "MPI_LOCALRANKID"), number_in(environment, "MPI_LOCALNRANKS"));
    if (!place)
        return std::nullopt;
    return EngineRank{.place = *place, .job = environment.value("SLURM_JOB_ID")};
}

std::optional<EngineRank> slurm_rank(const Environment& environment) {
    const unsigned node = number_in(environment, "SLURM_NODEID").value_or(0);
    const auto step_tasks = number_in(environment, "SLURM_STEP_NUM_TASKS");
    auto place = make_place(number_in(environment, "SLURM_PROCID"),
                            step_tasks ? step_tasks : number_in(environment, "SLURM_NTASKS"),
                            number_in(environment, "SLURM_LOCALID"),
                            tasks_on_node(environment.value("SLURM_STEP_TASKS_PER_NODE"), node));
    // A batch script has no step, and salloc's shell one with a reserved number.
    constexpr unsigned first_reserved_step = 0xfffffff0;
    const std::string step = environment.get("SLURM_STEP_ID").value_or(environment.value("SLURM_STEPID"));
    if (!place || parse_integer<unsigned>(step).value_or(first_reserved_step) >= first_reserved_step)
        return std::nullopt;
    place->node = node;
    place->nodes = number_in(environment, "SLURM_STEP_NUM_NODES").value_or(place->nodes);
    return EngineRank{.place = *place,
                      .rendezvous = {first_host(environment.value("SLURM_STEP_NODELIST"))},
                      .job = environment.value("SLURM_JOB_ID") + "." + step};
}

} // namespace

std::optional<EngineRank> find_engine_rank(const Environment& environment) {
    if (environment.get("TORCHELASTIC_RUN_ID"))
        return std::nullopt;
    // Inside an allocation, Slurm's variables describe mpirun's own daemons.
    for (const auto read_rank : {open_mpi_rank, hydra_rank, slurm_rank}) {
        auto engine = read_rank(environment);
        if (!engine)
            continue;
        if (const std::string host = environment.value("MASTER_ADDR"); !host.empty())
            engine->rendezvous.host = host;
        else if (engine->place.nodes == 1)
            engine->rendezvous.host = loopback_address;
        engine->rendezvous.port =
            parse_integer<uint16_t>(environment.value("MASTER_PORT")).value_or(port_for_name(engine->job));
        return engine;
    }
    return std::nullopt;
}

void export_engine_rank(const EngineRank& engine, const RankPlace& among_cards, size_t cards,
                        Environment& environment) {
    RankPlace place = engine.place;
    if (cards > 0)
        place.local_rank = cards_of_rank(among_cards, cards).front();
    export_rank(place, engine.rendezvous, environment);
    export_rank_cards(among_cards, cards, environment);
}

bool inside_slurm(const Environment& environment) {
    return !environment.value("SLURM_JOB_ID").empty();
}

} // namespace gpurun
