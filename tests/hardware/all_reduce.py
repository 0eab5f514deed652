"""A script as written for torchrun. gloo, because NCCL refuses two ranks on one card."""
import os

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
card = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
total = torch.tensor([dist.get_rank() + 1], device=card)
dist.all_reduce(total)
ranks = dist.get_world_size()
assert total.item() == ranks * (ranks + 1) // 2
print(f"rank {dist.get_rank()} of {ranks}: the sum on {card} is {total.item()}")
dist.destroy_process_group()
