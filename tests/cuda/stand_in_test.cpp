// Other tests trust the stand-in to order, mask and account as NVIDIA's driver does.

#include "tests/cuda/cuda_machine.h"

namespace gpurun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The positions on the bus of the cards that CUDA shows, in its order.
std::vector<size_t> visible_with(const CudaMachine& machine, const std::string& variables) {
    std::vector<size_t> cards;
    const Captured helper = machine.shell(variables + " gpurunctl cuda-visible");
    for (const std::string& address : must(decode_text<VisibleCards>(helper.output)).addresses)
        for (size_t card = 0; card < 4; ++card)
            if (machine.address(card) == address)
                cards.push_back(card);
    return cards;
}

TEST(StandIn, PutsTheFastestCardFirstUnlessAskedForBusOrder) {
    const CudaMachine machine;
    machine.change(3, {{"speed", 1}});
    EXPECT_THAT(visible_with(machine, ""), ElementsAre(3, 0, 1, 2));
    EXPECT_THAT(visible_with(machine, "CUDA_VISIBLE_DEVICES=0"), ElementsAre(3));
    EXPECT_THAT(visible_with(machine, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0"), ElementsAre(0));
    EXPECT_EQ(machine.run_json({"gpurunctl", "cuda-visible"})["uuids"][0], machine.uuid(3));
}

TEST(StandIn, ReadsTheMaskAsTheDriverDoes) {
    const CudaMachine machine;
    const auto masked = [&](const std::string& mask) {
        return visible_with(machine, "CUDA_VISIBLE_DEVICES=" + mask);
    };
    EXPECT_THAT(masked("2,0"), ElementsAre(2, 0));
    EXPECT_THAT(masked("1,9,2"), ElementsAre(1));
    EXPECT_THAT(masked(machine.uuid(2).substr(0, 12)), ElementsAre(2));
    EXPECT_THAT(masked("GPU-"), IsEmpty());
    EXPECT_THAT(masked("-1"), IsEmpty());
    EXPECT_THAT(masked(""), IsEmpty());
    EXPECT_THAT(machine.shell("CUDA_VISIBLE_DEVICES=1,1 use-card").error, HasSubstr("INVALID_DEVICE"));

    machine.change(0, {{"hidden", true}});
    machine.change(3, {{"mig", two_mig_instances}});
    EXPECT_THAT(masked("0"), ElementsAre(1));
    EXPECT_THAT(masked("MIG-2222"), ElementsAre(3));
}

TEST(StandIn, SharesACardsMemoryBetweenProcesses) {
    const CudaMachine machine;
    const Background first = machine.occupy(0, 20000);
    EXPECT_THAT(machine.shell("CUDA_VISIBLE_DEVICES=0 use-card --mib 4577").error,
                HasSubstr("OUT_OF_MEMORY"));
    EXPECT_EQ(machine.shell("CUDA_VISIBLE_DEVICES=0 use-card --mib 4576").status, 0);
    machine.change(0, {{"compute_mode", 3}});
    EXPECT_THAT(machine.shell("CUDA_VISIBLE_DEVICES=0 use-card").error, HasSubstr("DEVICE_UNAVAILABLE"));
}

TEST(StandIn, AForkedChildKeepsTheMemoryButCannotUseIt) {
    const CudaMachine machine;
    const std::string program = machine.compile("forks", R"(
        #include <stdio.h>
        #include <unistd.h>
        int cuInit(unsigned), cuCtxCreate(void**, unsigned, int), cuMemAlloc(void**, size_t);
        int main(void) {
            void *context, *memory;
            if (cuInit(0) || cuCtxCreate(&context, 0, 0) || cuMemAlloc(&memory, 1 << 30) || fork())
                return 0;
            dprintf(1, "%d", cuMemAlloc(&memory, 1));
            pause();
        })",
                                                {"-L" + build_path("stand-in"), "-lcuda"});
    Background parent = machine.start({program});
    ASSERT_EQ(parent.wait(), 0);
    EXPECT_TRUE(eventually([&] { return parent.output() == "3"; }));
    EXPECT_EQ(machine.probe(0).used_bytes, 1 << 30);
    kill(-parent.pid(), SIGKILL);
    EXPECT_TRUE(eventually([&] { return machine.probe(0).used_bytes == 0; }));
}

TEST(StandIn, ServesACtypesProgramThroughGetProcAddress) {
    const Captured program = CudaMachine().run({"/usr/bin/python3", "-c", R"(
from ctypes import *
cuda = CDLL("libcuda.so.1")
def call(name, *arguments):
    function = c_void_p()
    assert cuda.cuGetProcAddress_v2(name.encode(), byref(function), 13000, c_uint64(0), None) == 0
    assert CFUNCTYPE(c_int)(function.value)(*arguments) == 0, name
context, memory, back = c_void_p(), c_uint64(), create_string_buffer(6)
call("cuInit", 0)
call("cuCtxCreate", byref(context), None, 0, 2)
call("cuMemAlloc", byref(memory), c_size_t(6))
call("cuMemcpyHtoD", memory, b"hello", c_size_t(6))
call("cuMemcpyDtoH", back, memory, c_size_t(6))
print(back.value.decode(), cuda.cuMemcpyDtoH(back, memory, c_size_t(7)))
)"});
    EXPECT_EQ(program.output, "hello 1\n") << program.error;
}

TEST(StandIn, ModprobeMakesMissingNodes) {
    const CudaMachine machine;
    const std::string node = machine.testbed.root() + "/dev/nvidia-uvm";
    unlink(node.c_str());
    EXPECT_EQ(machine.run({"nvidia-modprobe", "-u", "-c", "0"}).status, 0);
    EXPECT_TRUE(path_exists(node));
    EXPECT_THAT(machine.calls(), HasSubstr("nvidia-modprobe -u -c 0"));
}

} // namespace
} // namespace gpurun
