#include "ranks/ports.h"
#include "tests/jobs/workstation.h"

#include <list>

namespace gpurun {
namespace {

struct Cluster : testing::Test, Workstation {
    Cluster() {
        loopback = compile("loopback.so", must(read_file(source_path("tests/jobs/loopback.c"))),
                           {"-shared", "-fPIC"});
        environment.set("LD_PRELOAD", environment.value("LD_PRELOAD") + ":" + loopback);
        write("bin/show",
              "#!/bin/sh\necho $RANK/$WORLD_SIZE $LOCAL_RANK $GPURUN_GPU ${CUDA_VISIBLE_DEVICES-all}", 0755);
    }
    bool has(const std::string& program) const { return shell("command -v " + program).status == 0; }

    std::string loopback;
};

struct OpenMpi : Cluster {
    void SetUp() override {
        if (!has("mpirun.openmpi"))
            GTEST_SKIP() << "needs openmpi-bin";
        write("bin/mpirun",
              "#!/bin/sh\nexec mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca plm "
              "isolated "
              "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \"$@\"",
              0755);
        environment.set("TMPDIR", path());
        environment.set("HWLOC_SYNTHETIC", "core:2 pu:1"); // The simulated sysfs has no processors.
    }
};

TEST_F(OpenMpi, RanksGetACardEachInsideTheInheritedMask) {
    EXPECT_THAT(
        lines_of(output_of("CUDA_VISIBLE_DEVICES=1,3 mpirun -n 3 gpurun show")),
        UnorderedElementsAre("0/3 0 0000:14:00.0 1,3", "1/3 1 0000:84:00.0 1,3", "2/3 0 0000:14:00.0 1,3"));
}

TEST_F(OpenMpi, ACompiledCudaProgramSeesOnlyItsOwnCard) {
    EXPECT_THAT(lines_of(output_of("mpirun -n 4 gpurun use-card | grep GPU")),
                UnorderedElementsAre(card_uuid(0), card_uuid(1), card_uuid(2), card_uuid(3)));
}

TEST_F(OpenMpi, RanksStillFindEachOtherAndAgreeOnAPort) {
    if (shell("echo '#include <mpi.h>' >probe.c && mpicc.openmpi -E probe.c").status != 0)
        GTEST_SKIP() << "needs libopenmpi-dev";
    write("sum.c", R"(
        #include <mpi.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            int own[] = {atoi(getenv("RANK")), atoi(getenv("MASTER_PORT"))}, sums[2];
            MPI_Init(NULL, NULL);
            MPI_Allreduce(own, sums, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            printf("%d %d\n", sums[0], sums[1] == 2 * own[1]);
            return MPI_Finalize();
        })");
    output_of("mpicc.openmpi -o bin/total sum.c");
    EXPECT_EQ(output_of("mpirun -n 2 gpurun total"), "1 1\n1 1");
    EXPECT_EQ(output_of("mpirun -n 2 gpurun --gpus 2 total"), "1 1\n1 1");
    EXPECT_THAT(shell("mpirun -n 3 gpurun --gpus 2 total").error, HasSubstr("cannot reserve 6 GPUs"));
}

TEST_F(OpenMpi, RanksThatReserveForThemselvesStartTogether) {
    write("bin/barrier", "#!/bin/sh\necho >>$1; until [ $(wc -l <$1) = $WORLD_SIZE ]; do sleep .01; done\n",
          0755);
    output_of("mkdir a b; TMPDIR=$PWD/a mpirun -n 4 gpurun --gpus 1 --timeout 30s barrier one & "
              "TMPDIR=$PWD/b mpirun -n 4 gpurun --gpus 1 --timeout 30s barrier two && wait $!");
    EXPECT_THAT(shell("CUDA_VISIBLE_DEVICES=0 mpirun -n 2 gpurun --mem 20G barrier three").error,
                HasSubstr("the ranks need more"));
}

TEST_F(OpenMpi, ARanksOwnJobsQueueLikeAnyOthers) {
    for (const int ranks : {1, 2})
        output_of(formatted("mpirun -n {} sh -c 'seq 6 | xargs -P6 -I{{}} gpurun --gpus 1 sleep .4'", ranks));
    EXPECT_TRUE(is_idle());
}

TEST_F(OpenMpi, AroundMpirunGpurunTakesOneLease) {
    const Background other = hold("--gpus 2");
    EXPECT_THAT(lines_of(output_of("gpurun --gpus 2 mpirun -n 2 gpurun show")),
                UnorderedElementsAre("0/2 0 0000:83:00.0 2,3", "1/2 1 0000:84:00.0 2,3"));
    Background job =
        launch_until("up", "gpurun --gpus 2 mpirun -n 2 sh -c 'echo up ${RANK-plain}; sleep 600'");
    EXPECT_TRUE(says(job, "up plain"));
    EXPECT_EQ(jobs().size(), 2);
}

TEST_F(OpenMpi, GathersAnInventory) {
    const Strings documents = lines_of(output_of("mpirun -n 2 gpurunctl list --json"));
    ASSERT_EQ(documents.size(), 2);
    for (const std::string& document : documents) {
        const Json inventory = must(parse_json(document));
        EXPECT_NE(inventory.at("host"), "");
        EXPECT_EQ(inventory.at("gpus").size(), 4);
    }
}

constexpr std::string_view slurm_configuration = R"(ClusterName=test
SlurmctldHost={0}(127.0.0.1)
SlurmctldPort={1}
SlurmdPort={2}
SlurmUser={3}
SlurmdUser={3}
AuthInfo=socket={4}/munge.socket
StateSaveLocation={4}
SlurmdSpoolDir={4}
SlurmctldPidFile={4}/slurmctld.pid
SlurmdPidFile={4}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=node NodeHostname={0} NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:4
PartitionName=all Nodes=node Default=YES State=UP
)";

// A controller, one node with the four simulated cards, and munge.
struct Slurm : Cluster {
    void SetUp() override {
        if (!has("slurmctld") || !has("slurmd") || !has("srun") || !has("munged"))
            GTEST_SKIP() << "needs slurmctld, slurmd, slurm-client and munge";
        const std::string directory = path("slurm");
        environment.set(
            "SLURM_CONF",
            write("slurm/slurm.conf", formatted(slurm_configuration, output_of("hostname -s"), ports.first,
                                                ports.first + 1, output_of("id -un"), directory)));
        write("slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n");
        write("slurm/gres.conf", "Name=gpu File=" + directory + "/nvidia[0-3]\n");
        int card = 0;
        for (const char* device : {"/dev/null", "/dev/zero", "/dev/full", "/dev/urandom"})
            link(formatted("slurm/nvidia{}", card++), device);

        output_of("mungekey -k slurm/munge.key");
        serve(formatted(
            "munged -Ff --key-file={0}/munge.key --socket={0}/munge.socket --pid-file={0}/munge.pid "
            "--seed-file={0}/munge.seed --origin=127.0.0.1",
            directory));
        ASSERT_TRUE(eventually([&] { return path_exists(directory + "/munge.socket"); })) << logs();
        serve("slurmctld -Dci");
        ASSERT_TRUE(says(services.back(), "Running as primary controller"));
        serve("slurmd -D -N node");
        ASSERT_TRUE(eventually([&] { return trim(shell("sinfo -ho %T").output) == "idle"; })) << logs();
    }

    // The services see the real machine.
    void serve(const std::string& service) {
        services.push_back(launch("env LD_PRELOAD=" + loopback + " " + service));
    }

    std::string logs() const {
        std::string text;
        for (const Background& service : services)
            text += service.output();
        return text;
    }

    PortPair ports = must(reserve_ports());
    std::list<Background> services;
};

TEST_F(Slurm, StepsAndScriptsStayInsideTheirAllocation) {
    const Background other =
        launch_until("0,1", "srun --gres=gpu:2 sh -c 'echo $CUDA_VISIBLE_DEVICES; sleep 600'");
    EXPECT_THAT(lines_of(output_of("srun -n 2 --gres=gpu:2 gpurun show")),
                UnorderedElementsAre("0/2 0 0000:83:00.0 2,3", "1/2 1 0000:84:00.0 2,3"));
    EXPECT_THAT(lines_of(output_of("srun -n 2 --gpus-per-task=1 gpurun show")),
                UnorderedElementsAre("0/2 0 0000:83:00.0 2", "1/2 0 0000:84:00.0 3"));
    EXPECT_THAT(lines_of(output_of("srun -n 2 --gres=gpu:2 gpurun --gpus 1 show")),
                UnorderedElementsAre("0/2 0 0000:83:00.0 2", "1/2 0 0000:84:00.0 3"));
    EXPECT_THAT(
        lines_of(output_of(
            "srun -n 2 --gpus-per-task=1 gpurun --ranks 2 sh -c 'echo $RANK/$WORLD_SIZE $LOCAL_RANK'")),
        UnorderedElementsAre("0/4 0", "1/4 1", "2/4 0", "3/4 1"));

    write("script", R"(
        gpurun sh -c 'echo ${RANK-plain}'
        gpurun --gpus 3 true
        gpurun --per-gpu printenv GPURUN_DEVICE | sort
        gpurun --gpus 1 sh -c 'touch running; sleep 600' >/dev/null 2>&1 &
        until [ -e running ]; do sleep .01; done
        gpurun --gpus 1 printenv CUDA_VISIBLE_DEVICES
        gpurun --gpus 2 true
        touch done)");
    output_of("sbatch --gres=gpu:2 -o batch.log --wrap 'sh script'");
    ASSERT_TRUE(eventually([&] { return path_exists(path("done")); })) << logs();
    EXPECT_THAT(lines_of(output_of("head -n 6 batch.log")),
                ElementsAre("plain", HasSubstr("leaves only 2"), "0", "1", "3", HasSubstr("does not queue")));
    EXPECT_THAT(processes("gpurund"), IsEmpty());
    output_of("scancel --signal=KILL --partition=all");
    eventually([&] { return shell("squeue -h").output.empty(); }); // So that no slurmstepd stays behind.
}

} // namespace
} // namespace gpurun
