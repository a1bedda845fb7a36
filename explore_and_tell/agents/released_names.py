"""The agents under their first names, which `modeling_cabot` also gives to the models."""

from explore_and_tell.agents.cabot import CabotCaptionerAgent, CabotNavigatorAgent

CabotNavigator, CabotCaptioner = CabotNavigatorAgent, CabotCaptionerAgent
