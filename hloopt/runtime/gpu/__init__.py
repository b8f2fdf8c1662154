"""Running programs that launch kernels. Their native host code calls a `DeviceSession`."""

from hloopt.codegen.image import Image
from hloopt.errors import Error
from hloopt.runtime.gpu.session import DeviceSession
from hloopt.runtime.host_calls import Host
from hloopt.runtime.kernel import Kernel


class DeviceKernel(Kernel):
    """Calls from several threads take turns on the device. The host side has no use for OpenMP."""

    def __init__(
        self, image: Image, *, threads: int | None = None, host: Host | None = None
    ) -> None:
        self._session = DeviceSession()
        super().__init__(image, threads=threads, host=host)

    def _imports(self) -> dict[str, int]:
        return super()._imports() | self._session.routines

    def _run(self, record: int, arrays: int) -> None:
        with self._session.turn():
            try:
                super()._run(record, arrays)
            except Error as error:
                raise self._session.failure or error from None
