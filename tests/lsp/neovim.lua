-- Mends an error, hovers after an emoji and renames there, through Neovim's own client.

local function say(line)
  io.stdout:write(line, "\n")
end

local function await_errors(count)
  assert(vim.wait(60000, function()
    return #vim.diagnostic.get(0) == count
  end))
end

local function ask(method, parameters)
  local _, answer = next(vim.lsp.buf_request_sync(0, method, parameters, 60000))
  return answer.result
end

local function session()
  await_errors(1)
  local fault = vim.diagnostic.get(0)[1]
  say(fault.code .. " " .. fault.message)
  vim.cmd("%s/askd/asked/")
  await_errors(0)
  say("errors: 0")

  vim.fn.cursor(1, 1)
  vim.fn.search("bulk =")
  local at = vim.lsp.util.make_position_params(0, "utf-16")
  ask("textDocument/inlayHint", { textDocument = at.textDocument, range = { start = at.position, ["end"] = at.position } })
  say(ask("textDocument/hover", at).contents.value)
  at.newName = "lot"
  vim.lsp.util.apply_workspace_edit(ask("textDocument/rename", at), "utf-16")
  vim.cmd("write")
end

local is_done, problem = pcall(session)
say(tostring(problem))
vim.cmd(is_done and "quitall" or "cquit")
