bool is_docked
