"""A throwaway certificate authority, made with the openssl program."""

import ssl
import subprocess
from pathlib import Path

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-days", "2"]


class Authority:
    """Give `ca_file` to the setting of that name, and `context()` to a Server."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.ca_file, self._ca_key = self._make("authority", ["-nodes"])

    def issue(self, *names: str, password: str | None = None) -> tuple[Path, Path]:
        """A certificate and its key, for a server or a client; the first name is the subject."""
        listed = ",".join(f"{'IP' if name[0].isdigit() else 'DNS'}:{name}" for name in names)
        options = ["-CA", str(self.ca_file), "-CAkey", str(self._ca_key)]
        options += ["-addext", f"subjectAltName={listed}", "-addext", "basicConstraints=CA:FALSE"]
        options += ["-passout", f"pass:{password}"] if password else ["-nodes"]
        return self._make(names[0], options)

    def context(self, *names: str, demand_client: bool = False) -> ssl.SSLContext:
        """For a server with these names, or else for 127.0.0.1."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue(*(names or ["127.0.0.1"])))
        if demand_client:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.ca_file)
        return context

    def _make(self, name: str, options: list[str]) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        command = ["openssl", "req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", *options]
        command += ["-out", str(certificate), "-keyout", str(key)]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key
