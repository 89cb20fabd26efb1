"""Plans the repairs of a mesh."""

from idadmin.stores.mesh.directory import Directory


class MeshPlanner:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
