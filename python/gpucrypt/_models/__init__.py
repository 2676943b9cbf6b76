"""What the modules for safetensors, transformers and checkpoints share."""
