"""What all methods share: their material, one loop, LoRA and checkpoints."""
