-- Starts jobs with whichever MPIs are installed.
local assert = require "luassert"
local support = require "spec.support"

local jobs = {}

local function find_launcher(names, version_pattern)
  for _, name in ipairs(names) do
    if support.run({ name, "--version" }).out:find(version_pattern) then return name end
  end
end

jobs.families = {
  {
    name = "Open MPI",
    package = "ompi-c",
    debian = "openmpi-bin and libopenmpi-dev",
    library = "libmpi.so.40",
    launcher = find_launcher({ "mpirun.openmpi", "mpirun" }, "Open MPI"),
  },
  {
    name = "MPICH",
    package = "mpich",
    debian = "mpich and libmpich-dev",
    library = "libmpich.so.12",
    launcher = find_launcher({ "mpirun.mpich", "mpirun" }, "HYDRA"),
  },
}

local ENVIRONMENT = {
  OMPI_ALLOW_RUN_AS_ROOT = "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
  OMPI_MCA_rmaps_base_oversubscribe = "1",
  PRTE_MCA_rmaps_default_mapping_policy = ":oversubscribe",
  OMPI_MCA_hwloc_base_binding_policy = "none",
  OMPI_MCA_mpi_yield_when_idle = "1",
  OMPI_MCA_odls_base_sigkill_timeout = "0",
  -- MPI leaks from plug-ins that it has unloaded by then, which no suppression can name.
  LSAN_OPTIONS = "detect_leaks=0",
}

local TIMED_OUT = 124

--- Runs the words as a program on that many ranks. A hang is a failure.
function jobs.run(family, ranks, ...)
  local result = support.run {
    env = ENVIRONMENT,
    "timeout", "-k", "5", "240", family.launcher, "-n", tostring(ranks), ...,
  }
  assert(result.code ~= TIMED_OUT, "the job hung: " .. result.err)
  return result
end

--- The words may begin with settings of variables.
function jobs.run_on_cpu(family, ranks, ...)
  return jobs.run(family, ranks, "env", "GPULUA_DEVICE=cpu", ...)
end

--- Runs source that has `world` as a local.
function jobs.script(family, ranks, source)
  source = "local world = gpu.world() " .. source
  return jobs.run_on_cpu(family, ranks, support.command, "-e", source)
end

--- Returns the job's output.
function jobs.succeeds(result)
  assert.equal(0, result.code, result.out .. result.err)
  return result.out
end

--- Asserts that the job failed, with each of the fragments among its errors.
function jobs.fails(result, ...)
  assert.not_equal(0, result.code)
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, result.err, 1, true)
  end
end

--- Declares tests for each MPI, or one skipped test for an MPI that is absent.
function jobs.describe(describe, pending, subject, declare)
  for _, family in ipairs(jobs.families) do
    describe(("under %s #heavy, %s"):format(family.name, subject), function()
      if family.launcher then return declare(family) end
      pending(("is not tried, as %s is not installed (Debian: %s)"):format(family.name, family
        .debian))
    end)
  end
end

return jobs
