"""Execute the exploration notebook on a study."""

import tempfile

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from eldr.io.atomic import write_atomically
from eldr.study.analysis import plan
from eldr.study.config import Study


def write_outputs(study: Study, template_path: str) -> None:
    """Run the notebook at `template_path` with `study` in its parameters cell, and save it."""
    notebook = nbformat.read(template_path, as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source = f"study = config.from_json({study.to_json()!r})"
    # With no directories to search, the kernel is this interpreter and not another "python3".
    specs = KernelSpecManager(kernel_dirs=[])
    # IPC in a private directory, because other users of a login node can reach a TCP port.
    with tempfile.TemporaryDirectory() as directory:
        kernel = AsyncKernelManager(kernel_spec_manager=specs, transport="ipc", ip=f"{directory}/k")
        NotebookClient(notebook, kernel, record_timing=False).execute(cleanup_kc=True)
    write_atomically(plan.get_notebook_file(study), f"{nbformat.writes(notebook)}\n".encode())
