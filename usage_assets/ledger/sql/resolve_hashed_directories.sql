-- Some agents log only the hash of a path. It resolves once any agent has logged the path itself.
update directories as hashed
set project = known.project, repository = known.repository, load_id = $load
from directories as known
where hashed.cwd = 'sha256:' || sha256(known.cwd) and hashed.project = hashed.cwd
