-- Beside torch-opencv, only cv.cudawarping is ours. beside/ has that package's layout.

local check = require("check")
local cv = require("cv")

check.that(cv == require("cv._env"), "cv is torch-opencv's table")
check.that(require("cv.cudawarping") == require("cv._env_cuda"), "cv.cuda is too")
check.equal(cv.cuda.pyrUp({ require("inbounds").tensor({ { 8 } }) }), { { 8, 8 }, { 8, 8 } })
check.report("beside a double of torch-opencv")
