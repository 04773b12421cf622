"""Destroying what is not a plain file: worktrees, volumes, remote objects and databases."""

from surrogate.guard.patterns import Table

COMMANDS = Table({
    "tf": "deisolate --clean, prototype deisolate --clean",
    "gh glab": "repo delete",
    "docker": """system|volume prune, volume rm|remove, image prune -*a|--all, container prune
        compose down -*v|--volumes""",
    "docker-compose": "down -*v|--volumes",
    "hg": "purge|strip|revert, update -*C|--clean",
    "svn": "revert|delete|rm",
    "jj": "abandon|restore, bookmark delete",
    "gio": "trash|remove",
    "git-filter-repo bfg wipefs mkfs mkfs.ext4 mkswap pg_dropcluster dropuser": "...",
    "vagrant": "destroy",
    "orca": "worktree remove|rm|delete",
})  # fmt: skip

# Allowed when the database is one that the task declared.
DATABASE_RESETS = Table({
    "prisma": "migrate reset, db push --force-reset|--accept-data-loss",
    "rails rake": """... db:drop*|db:reset*|db:purge*|db:schema:load*
        ... db:migrate:reset|db:truncate_all|db:seed:replant""",
    "manage": "flush|reset_db|reset_schema, migrate * zero",
    "artisan sail": "... migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
    "console": "doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load",
    "mix": "... ecto.drop|ecto.reset",
    "alembic": "downgrade base",
    "flask": "db downgrade base, drop-db|reset-db",
    "sequelize": "db:drop|db:migrate:undo:all",
    "typeorm typeorm-ts-node-commonjs mikro-orm": "schema:drop|schema:fresh|migration:fresh",
    "knex": "migrate:rollback --all",
    "drizzle-kit": "push --force",
    "supabase": "db reset",
    "diesel sqlx": "database|db reset|drop",
    "cargo": "sqlx database reset|drop",
    "dotnet": "ef database drop, ef database update 0",
    "flyway": "clean",
    "liquibase": "drop-all|dropall",
    "mvn gradle": "... flyway:clean|flywayclean|liquibase:dropall",
    "dbmate migrate": "drop, down -all",
    "goose": "... reset",
    "atlas": "schema clean",
})  # fmt: skip
