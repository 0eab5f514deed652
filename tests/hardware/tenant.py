"""tenant.py MIB: fills that much of the card for two seconds, and checks what it wrote."""
import sys
import time

import torch

block = torch.full((int(sys.argv[1]), 1 << 17), 3, dtype=torch.int64, device="cuda")
print("began", flush=True)
time.sleep(2)
assert block.sum().item() == 3 * block.numel()
print("ended", flush=True)
