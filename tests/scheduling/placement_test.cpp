#include "scheduling/placement.h"

#include "scheduling/fair_queue.h"
#include "scheduling/pipelines.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t gib = uint64_t{1} << 30;

// Cards of 24 GiB: two behind each PCIe switch, and four on each NUMA node.
std::vector<Slot> server(int cards) {
    std::vector<Slot> slots;
    for (int card = 0; card < cards; ++card) {
        const std::string address = formatted("0000:1{}:00.0", card);
        slots.push_back({.address = address,
                         .total_bytes = 24 * gib,
                         .sysfs_path = formatted("/sys/devices/pci0000:0{}/0000:00:0{}.0/switch/port{}/{}",
                                                 card / 4, card / 2, card, address),
                         .numa_node = card / 4,
                         .available_bytes = 24 * gib});
    }
    return slots;
}

Demand anywhere(unsigned count, uint64_t memory_bytes = 0) {
    Demand demand{count, memory_bytes};
    for (const Slot& slot : server(8))
        demand.allowed.push_back(slot.address);
    return demand;
}

TEST(Placement, PrefersOneSwitchThenOneNumaNode) {
    EXPECT_THAT(choose_slots(server(8), {1, 2, 4, 6, 7}, 2), ElementsAre(6, 7));
    EXPECT_THAT(choose_slots(server(8), {3, 4, 6}, 2), ElementsAre(4, 6));
    EXPECT_THAT(choose_slots(server(8), {0, 1, 4, 5, 6}, 3), ElementsAre(4, 5, 6));
}

TEST(Placement, PrefersNvlinkToASharedSwitch) {
    auto slots = server(8);
    slots[1].nvlink_peers = {slots[5].address};
    slots[5].nvlink_peers = {slots[1].address};
    EXPECT_THAT(choose_slots(slots, {0, 1, 4, 5}, 2), ElementsAre(1, 5));
}

TEST(Placement, LeavesAPairWholeForALaterJob) {
    EXPECT_THAT(choose_slots(server(4), {0, 1, 3}, 1), ElementsAre(3));
}

TEST(Placement, TakesTheDisplayCardLast) {
    auto slots = server(4);
    slots[0].drives_display = true;
    EXPECT_THAT(choose_slots(slots, {0, 1, 2}, 2), ElementsAre(1, 2));
    EXPECT_THAT(choose_slots(slots, {0}, 1), ElementsAre(0));
}

TEST(Placement, LetsSleepingCardsLie) {
    auto slots = server(2);
    slots[0].asleep = true;
    EXPECT_THAT(choose_slots(slots, {0, 1}, 1), ElementsAre(1));
}

TEST(Placement, CountsOnlyWhatIsPromisedAndNotYetAllocated) {
    Slot slot = server(1)[0];
    slot.available_bytes = 20 * gib;
    reserve(slot, 10 * gib, 4 * gib);
    EXPECT_TRUE(has_room(slot, anywhere(1, 14 * gib)));
    EXPECT_FALSE(has_room(slot, anywhere(1, 14 * gib + 1)));
    EXPECT_FALSE(has_room(slot, anywhere(1)));
}

TEST(Placement, DoesNotShareACardInExclusiveMode) {
    Slot slot = server(1)[0];
    slot.exclusive = true;
    EXPECT_TRUE(has_room(slot, anywhere(1, gib)));
    reserve(slot, gib);
    EXPECT_FALSE(has_room(slot, anywhere(1, gib)));
}

TEST(Placement, SaysWhyADemandCanNeverBeMet) {
    auto slots = server(2);
    EXPECT_THAT(check_feasible(slots, anywhere(3)).error().message, HasSubstr("only 2"));
    EXPECT_THAT(check_feasible(slots, anywhere(1, 25 * gib)).error().message, HasSubstr("has 24 GiB"));
    slots[0].error = "fell off the bus";
    EXPECT_THAT(check_feasible(slots, anywhere(2)).error().message, HasSubstr("fell off the bus"));
    EXPECT_EQ(find_candidates(slots, anywhere(0)).needed, 1U);
}

// Starts what can start, as the daemon does.
struct Scheduler {
    std::vector<JobId> start_all(Ticket now) {
        std::vector<JobId> started;
        for (auto turn = queue.next(slots); turn.job; turn = queue.next(slots)) {
            for (const size_t index : turn.slots)
                reserve(slots[index], memory[*turn.job]);
            queue.remove(*turn.job);
            queue.served(*turn.job / 100, now);
            started.push_back(*turn.job);
        }
        return started;
    }
    // The hundreds are the user.
    void add(JobId job, Ticket since, const Demand& demand) {
        memory[job] = demand.memory_bytes;
        queue.add(job, job / 100, since, demand);
    }

    std::vector<Slot> slots;
    FairQueue queue;
    std::map<JobId, uint64_t> memory;
};

TEST(FairQueue, SmallJobsDoNotStarveALargeOne) {
    Scheduler scheduler{server(2)};
    scheduler.slots[0].reserved_whole = true;
    scheduler.add(101, 1, anywhere(2));
    scheduler.add(102, 2, anywhere(1));
    scheduler.add(201, 3, anywhere(1, gib));
    EXPECT_THAT(scheduler.start_all(4), ElementsAre());
    scheduler.queue.served(1, 5);
    EXPECT_THAT(scheduler.start_all(6), ElementsAre());
    scheduler.slots[0].reserved_whole = false;
    EXPECT_THAT(scheduler.start_all(7), ElementsAre(101));
}

TEST(FairQueue, UsersTakeTurns) {
    Scheduler scheduler{server(1)};
    for (const JobId job : {101, 102, 103, 104, 201, 202})
        scheduler.add(job, job, anywhere(1));
    std::vector<JobId> order;
    for (Ticket now = 1000; !scheduler.queue.empty(); ++now) {
        order.push_back(scheduler.start_all(now).at(0));
        scheduler.slots[0].reserved_whole = false;
    }
    EXPECT_THAT(order, ElementsAre(101, 201, 102, 202, 103, 104));
}

TEST(FairQueue, LaterJobsUseCardsThatTheFirstDoesNotWaitFor) {
    Scheduler scheduler{server(2)};
    reserve(scheduler.slots[0], 10 * gib);
    reserve(scheduler.slots[1], 20 * gib);
    scheduler.add(101, 1, anywhere(1, 20 * gib));
    scheduler.add(102, 2, anywhere(1, 10 * gib));
    scheduler.add(103, 3, anywhere(1, 2 * gib));
    EXPECT_THAT(scheduler.start_all(4), ElementsAre(103));
    EXPECT_EQ(scheduler.slots[1].sharers, 2U);
}

TEST(FairQueue, KeepsNoCardIdleForAJobThatOutsidersBlock) {
    Scheduler scheduler{server(2)};
    scheduler.slots[0].has_outsider = true;
    scheduler.add(101, 1, anywhere(2));
    scheduler.add(102, 2, anywhere(1));
    EXPECT_THAT(scheduler.start_all(3), ElementsAre(102));
}

TEST(FairQueue, YieldsToAnEarlierJobUnderAnotherDaemon) {
    Scheduler scheduler{server(1)};
    scheduler.add(101, 10, anywhere(1));
    scheduler.slots[0].awaited_since = 9;
    EXPECT_THAT(scheduler.queue.next(scheduler.slots).awaited, ElementsAre(std::pair(0U, 10)));
    scheduler.slots[0].awaited_since = 11;
    EXPECT_THAT(scheduler.start_all(12), ElementsAre(101));
}

TEST(Pipelines, AreFollowedThroughFiltersAndLoops) {
    const std::vector<PipeEnds> processes{{1, 2}, {2, 3}, {3, 1}, {3, 0}, {0, 7}, {8, 9}};
    EXPECT_THAT(pipes_downstream(1, processes), ElementsAre(1, 2, 3));
    EXPECT_THAT(pipes_downstream(0, processes), ElementsAre());
}

} // namespace
} // namespace gpurun
