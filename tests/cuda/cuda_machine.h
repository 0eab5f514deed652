#pragma once

#include "base/files.h"
#include "model/cards.h"
#include "tests/simulator/simulation.h"

#include <gmock/gmock.h>

namespace gpurun {

// A simulation without a daemon, whose stand-in driver records its calls and can be given faults.
class CudaMachine : public Simulation {
public:
    explicit CudaMachine(const std::string& machine = "cuda-4") : Simulation(machine, WithDaemon::no) {
        testbed.write("/stand-in/calls", "");
    }

    // `keys` are those of tests/stand_in/README.md.
    void change(size_t card, const Json& keys) const {
        Json changed = cards();
        changed.at(card).update(keys);
        testbed.write("/stand-in/cards.json", dump_json(changed));
    }

    std::string address(size_t card) const { return cards().at(card).at("address"); }
    std::string uuid(size_t card) const { return cards().at(card).at("uuid"); }
    std::string calls() const { return must(read_file(testbed.root() + "/stand-in/calls")); }

    CardReport probe(const Strings& addresses) const {
        const std::string query = shell_quote(dump_json(CardQuery{addresses}));
        return must(decode_text<CardReport>(shell("echo " + query + " | gpurunctl cuda-probe").output));
    }
    Card probe(size_t card) const { return probe(Strings{address(card)}).cards.at(0); }

    // A program that holds memory on one card.
    Background occupy(size_t card, unsigned mib) const {
        Background user = start({"env", "CUDA_VISIBLE_DEVICES=" + uuid(card), "use-card", "--wait", "--mib",
                                 std::to_string(mib)});
        EXPECT_TRUE(eventually([&] { return user.output().contains("ready"); })) << user.output();
        return user;
    }

private:
    Json cards() const { return must(parse_json(must(read_file(testbed.root() + "/stand-in/cards.json")))); }
};

inline const Json two_mig_instances = Json::array(
    {{{"uuid", "MIG-11111111-0000-0000-0000-000000000000"}, {"name", "1g.6gb"}, {"memory_mib", 6144}},
     {{"uuid", "MIG-22222222-0000-0000-0000-000000000000"}, {"name", "2g.12gb"}, {"memory_mib", 12288}}});

} // namespace gpurun
