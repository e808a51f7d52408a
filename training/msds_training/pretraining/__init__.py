"""Contrastive pre-training on distant examples: section 3.3 of Wan et al."""
