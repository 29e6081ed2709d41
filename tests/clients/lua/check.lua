-- The few assertions that the Lua tests need.

local check = { passed = 0 }

local function plain(value)
  if type(value) == "number" or type(value) == "string" or (type(value) == "table" and not getmetatable(value)) then
    return value
  end
  return value:dim() == 0 and value:nElement() == 0 and {} or require("inbounds").tensor(value):totable()
end

local function text(value)
  if type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  for k, item in ipairs(value) do
    items[k] = text(item)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

local function agree(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b or (type(a) == "number" and type(b) == "number" and math.abs(a - b) < 1e-5)
  end
  for k = 1, math.max(#a, #b) do
    if not agree(a[k], b[k]) then
      return false
    end
  end
  return true
end

function check.that(holds, what)
  if not holds then
    error("failed: " .. (what or "a check"), 2)
  end
  check.passed = check.passed + 1
end

-- Each is a number, a string, nested lists or a tensor.
function check.equal(actual, expected)
  actual, expected = plain(actual), plain(expected)
  if not agree(actual, expected) then
    error(text(actual) .. " is not " .. text(expected), 2)
  end
  check.passed = check.passed + 1
end

function check.fails(part, call, ...)
  local succeeded, message = pcall(call, ...)
  if succeeded or not message:find(part, 1, true) then
    error(("expected an error with %q, not: %s"):format(part, tostring(message)), 2)
  end
  check.passed = check.passed + 1
end

function check.report(subject)
  print(("%d checks passed, %s"):format(check.passed, subject))
end

return check
