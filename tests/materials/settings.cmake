set(optimization_flag -O2)  # these tests draw 10^8 samples
