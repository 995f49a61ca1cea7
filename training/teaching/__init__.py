"""What needs PyTorch. It has its own environment, since Transformers needs an older Tokenizers than we do."""
