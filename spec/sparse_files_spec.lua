local files = require "spec.support.files"
local gpu = require "gpulua"
local support = require "spec.support"

local DENSE = { { 0, 1.5, 0 }, { -2, 0, 4 } }

describe("a sparse matrix's .npz", function()
  it("loads as SciPy saves it", function()
    local folder <close> = support.folder()
    local source = [=[
import sys, scipy.sparse as sparse
for form in "csr", "csc", "coo", "dia":
    matrix = sparse.csr_array([[0, 1.5, 0], [-2, 0, 4]]).asformat(form)
    sparse.save_npz(f"{sys.argv[1]}/{form}", matrix)]=]
    files.python("-c", source, folder.path)
    for _, form in ipairs { "csr", "csc", "coo" } do
      assert.same(DENSE, gpu.load(("%s/%s.npz"):format(folder.path, form)):todense():totable())
    end
    support.refuses(function()
      gpu.load(folder.path .. "/dia.npz")
    end, "save it after tocsr()")
  end)

  it("is read by SciPy", function()
    local folder <close> = support.folder()
    local path, matrix = folder.path .. "/a.npz", gpu.sparse(gpu.array(DENSE))
    gpu.save(path, matrix)
    local source =
    "import sys, scipy.sparse as s; print(s.load_npz(sys.argv[1]).toarray().tolist())"
    assert.equal("[[0.0, 1.5, 0.0], [-2.0, 0.0, 4.0]]\n", files.python("-c", source, path))
    support.refuses(function()
      gpu.save(folder.path .. "/a.csv", matrix)
    end, "saved as .npz")
  end)

  it("is refused if its positions are wrong, and is not seen in another archive", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.npz"
    local members = { format = "csr", shape = gpu.array { 1, 2 }, data = gpu.array { 1 } }
    gpu.save(path, members)
    assert.equal("csr", gpu.load(path).format)
    members.indptr, members.indices = gpu.array { 0, 1 }, gpu.array { 2 }
    gpu.save(path, members)
    support.refuses(function()
      gpu.load(path)
    end, "as a sparse matrix")
    members.format = "coo"
    gpu.save(path, members)
    support.refuses(function() gpu.load(path) end, "it has no array 'row'")
    members.shape = gpu.array { 2 }
    gpu.save(path, members)
    support.refuses(function() gpu.load(path) end, "reshape it to two axes")
  end)
end)
