#include "claims/card_lock.h"

#include "tests/support/sandbox.h"

#include <gmock/gmock.h>

namespace gpurun {
namespace {

using testing::ElementsAre;

struct CardLocks : testing::Test {
    CardLocks() { sandbox.write("card/vendor", "0x10de\n", 0444); }

    Sandbox sandbox;
    Gpu gpu{.sysfs_path = sandbox.path("card")};
};

TEST_F(CardLocks, AClaimLastsAsLongAsItsDescriptor) {
    const CardLock lock = must(CardLock::open(gpu));
    const Claim shared{4194304, 0, uint64_t{20} << 30};
    const Claim instance{7, 3, 0};
    UniqueFd first = must(lock.claim(shared, {}));
    UniqueFd second = must(lock.claim(instance, {}));
    EXPECT_THAT(claims_on(gpu), ElementsAre(shared, instance));

    const UniqueFd inherited(dup(first.get()));
    first.reset();
    second.reset();
    EXPECT_THAT(claims_on(gpu), ElementsAre(shared));
    end_claim(inherited.get());
    EXPECT_THAT(claims_on(gpu), ElementsAre());
}

TEST_F(CardLocks, AChoiceMadeBeforeARivalsClaimIsRefused) {
    const CardLock lock = must(CardLock::open(gpu));
    const std::vector<Claim> rival{{1, 0, 1 << 20}};
    const UniqueFd held = must(lock.claim(rival[0], {}));
    EXPECT_EQ(lock.claim({2, 0, 1 << 20}, {}).error().code, EAGAIN);
    EXPECT_EQ(claims_on(gpu), rival);
    EXPECT_TRUE(lock.claim({2, 0, 1 << 20}, rival));
}

TEST_F(CardLocks, DaemonsSeeTheEarliestTicketOfTheOthers) {
    const CardLock first = must(CardLock::open(gpu));
    const CardLock second = must(CardLock::open(gpu));
    first.announce({{0, 500}});
    second.announce({{0, 900}});
    EXPECT_EQ(first.read().awaited.at(0), 900);
    EXPECT_EQ(must(CardLock::open(gpu)).read().awaited.at(0), 500);
    first.announce({});
    EXPECT_TRUE(second.read().awaited.empty());
    EXPECT_THAT(claims_on(gpu), ElementsAre());
}

} // namespace
} // namespace gpurun
