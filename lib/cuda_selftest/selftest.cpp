#include "cuda_selftest/selftest.h"

#include "cuda_selftest/reference.h"

#include <list>

namespace gpurun {
namespace {

class Selftest {
public:
    Selftest(const Cuda& cuda, size_t bytes, const SelftestObserver& observer)
        : cuda_(cuda), count_(bytes / sizeof(uint32_t)), observer_(observer) {}

    void test_singly(const std::vector<TestedCard>& cards) {
        for (const TestedCard& card : cards)
            if (start_worker(card, 1) && !passes_alone("host-copy", 1, workers_.back(), copy_with_host))
                workers_.pop_back();
        workers_.remove_if(
            [&](const Worker& worker) { return !passes_alone("zero-copy", 2, worker, use_host_memory); });
    }

    void test_together() {
        if (workers_.size() == 1) {
            Worker& only = workers_.front();
            observer_.doubling(only.label);
            start_worker({only.ordinal, only.label + "b"}, 3);
            only.label += "a";
        }
        if (workers_.size() < 2)
            return;

        Team team;
        Strings labels;
        for (const Worker& worker : workers_) {
            team.push_back(&worker);
            labels.push_back(worker.label);
        }
        DirectRoutes proven;
        for (const Worker* from : team)
            for (const Worker* to : team)
                if (from != to)
                    run({"peer-copy", {from->label, to->label}, 3},
                        [&] { return copy_to_peer(*from, *to, count_, proven); });
        run({"vector-sum", labels, 4}, [&] { return sum_vector(team, count_); });
        run({"dot-product", labels, 5}, [&] { return iterate_dot_product(team, count_); });
        run({"pipeline", labels, 6}, [&] { return run_pipeline(team, count_, proven); });
        run({"overlap", labels, selftest_stages}, [&] { return detect_overlap(team); });
    }

private:
    // Records the cause of a failure in `check`.
    bool succeeds(Check& check, const std::function<void()>& work) const {
        observer_.starting(check);
        try {
            work();
            return true;
        } catch (const DriverError& error) {
            check.result.summary = error.what();
            if (error.status == cu::error_out_of_memory)
                check.result.summary +=
                    "; use a smaller --size, or wait for a card with 'gpurun --gpus 1 gpurunctl selftest'";
        } catch (const WrongResult& error) {
            check.result.summary = error.what();
        }
        return false;
    }

    bool run(Check check, const std::function<Measured()>& workload) const {
        check.passed = succeeds(check, [&] { check.result = workload(); });
        observer_.finished(check);
        return check.passed;
    }

    bool passes_alone(const char* name, int stage, const Worker& worker,
                      Measured (*workload)(const Worker&, size_t)) const {
        return run({name, {worker.label}, stage}, [&] { return workload(worker, count_); });
    }

    // Only a failure is worth a line.
    bool start_worker(const TestedCard& card, int stage) {
        Check check{"context", {card.label}, stage};
        if (succeeds(check, [&] { workers_.emplace_back(cuda_, card.ordinal, card.label); }))
            return true;
        observer_.finished(check);
        return false;
    }

    const Cuda& cuda_;
    size_t count_;
    const SelftestObserver& observer_;
    std::list<Worker> workers_;
};

} // namespace

void run_selftest(const Cuda& cuda, const std::vector<TestedCard>& cards, size_t bytes,
                  const SelftestObserver& observer) {
    Selftest selftest(cuda, bytes, observer);
    selftest.test_singly(cards);
    selftest.test_together();
}

} // namespace gpurun
