// A short CUDA program: it squares numbers on the card, and checks and prints their sum.

#include <cstdio>
#include <numeric>
#include <vector>

__global__ void square(long long* squares) {
    const long long number = blockIdx.x * blockDim.x + threadIdx.x;
    squares[number] = number * number;
}

int main() {
    constexpr long long count = 1 << 16;
    std::vector<long long> squares(count);
    long long* on_card = nullptr;
    cudaMalloc(&on_card, count * sizeof(long long));
    square<<<count / 256, 256>>>(on_card);
    cudaMemcpy(squares.data(), on_card, count * sizeof(long long), cudaMemcpyDeviceToHost);
    cudaFree(on_card);
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }

    const long long sum = std::accumulate(squares.begin(), squares.end(), 0LL);
    const bool right = sum == (count - 1) * count * (2 * count - 1) / 6;
    std::printf("sum of squares %lld: %s\n", sum, right ? "right" : "wrong");
    return right ? 0 : 1;
}
