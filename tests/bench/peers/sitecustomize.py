"""Points discord.py at the stand-in, and makes up for the three things that the stand-in lacks."""

import os
from typing import Any

import yarl

import discord

API_URL = os.environ["STAND_IN_URL"]
GUILD = os.environ["DISCORD_GUILD_ID"]


async def application_info(http: discord.http.HTTPClient) -> Any:
    """The stand-in's application has no owner."""
    info = await http.request(discord.http.Route("GET", "/oauth2/applications/@me"))
    return {**info, "owner": info["bot"]}


def register_in_guild(http: discord.http.HTTPClient, application_id: int, payload: Any) -> Any:
    """It has no global commands."""
    return http.bulk_upsert_guild_commands(application_id, GUILD, payload)


def ignore_receipt(**_: Any) -> None:
    """It sends no body in reply to an interaction's answer."""


discord.http.Route.BASE = f"{API_URL}/api/v10"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(API_URL).with_scheme("ws")
discord.http.HTTPClient.application_info = application_info
discord.http.HTTPClient.bulk_upsert_global_commands = register_in_guild
discord.interactions.InteractionCallbackResponse = ignore_receipt
