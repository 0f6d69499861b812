"""What a Paseo client declares about itself."""
