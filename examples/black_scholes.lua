-- Prices a million European options. The formula is plain array code, and runs as one kernel.
local gpu = require "gpulua"

local count, interest, volatility = 1000000, 0.05, 0.2

local function normal_cdf(x)
  return 0.5 + 0.5 * gpu.erf(x / math.sqrt(2))
end

-- Takes arrays or plain numbers.
local function call_price(spot, strike, years)
  local spread = volatility * gpu.sqrt(years)
  local d1 = (gpu.log(spot / strike) + (interest + volatility ^ 2 / 2) * years) / spread
  return spot * normal_cdf(d1) - strike * gpu.exp(-interest * years) * normal_cdf(d1 - spread)
end

gpu.seed(1)
local spot = 50 + 100 * gpu.rand(count)
local strike = 50 + 100 * gpu.rand(count)
local years = 0.25 + 2 * gpu.rand(count)
spot[1], strike[1], years[1] = 100, 100, 1 -- a textbook case, worth 10.4506
gpu.eval(spot, strike, years)

local before = gpu.stats().launches
local prices = call_price(spot, strike, years):eval()
local launches = gpu.stats().launches - before
print(("%d options, mean price %.4f, kernel launches: %d"):format(count, prices:mean(), launches))

assert(math.abs(prices[1] - 10.4506) < 1e-3, "the textbook case is priced at " .. prices[1])
local floor = gpu.maximum(spot - strike * gpu.exp(-interest * years), 0)
assert((prices:ge(floor - 1e-3) & prices:le(spot)):all(), "a price allows arbitrage")
