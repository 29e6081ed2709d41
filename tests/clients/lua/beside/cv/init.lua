return require("cv._env")
