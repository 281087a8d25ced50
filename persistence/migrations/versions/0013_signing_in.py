"""Passwords, invitations and the public address."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "invitations",
        sa.Column("user_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("user_id", name=op.f("invitations_pkey")),
        sa.UniqueConstraint("secret_hash", name=op.f("invitations_secret_hash_key")),
    )
    op.create_table(
        "passwords",
        sa.Column("user_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", name=op.f("passwords_pkey")),
    )
    op.create_table(
        "sign_in_tries",
        sa.Column("subject", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("subject", name=op.f("sign_in_tries_pkey")),
    )
    op.add_column("preferences", sa.Column("base_url", sa.Text(), nullable=True))
    op.add_column(
        "tokens", sa.Column("is_of_a_browser", sa.Boolean(), server_default="false", nullable=False)
    )
