gpurun_library(rules gpurun_settings gpurun_model)
gpurun_embed(gpurun_rules ${PROJECT_SOURCE_DIR}/data/rules/hosts.toml builtin_hosts_toml)
gpurun_embed(gpurun_rules ${PROJECT_SOURCE_DIR}/data/rules/programs.toml builtin_programs_toml)
