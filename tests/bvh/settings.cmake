set(optimization_flag -O2)
