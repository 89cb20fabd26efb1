"""The forms with which an admin adds a user and sets a user's rights."""

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.http import QueryDict

from idadmin.accounts.names import check_name, find_user, tidy
from idadmin.accounts.roles import Role, account_of, assign, role_of


class NewUserForm(forms.Form):
    name = forms.CharField(label="User name")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.VIEWER)

    def clean_name(self) -> str:
        name = tidy(self.cleaned_data["name"])
        check_name(name)
        if taken := find_user(name):
            raise forms.ValidationError(f"There is a user {taken} already.")
        return name

    @transaction.atomic
    def save(self) -> User:
        user = User.objects.create_user(self.cleaned_data["name"])
        assign(user, self.cleaned_data["role"])
        return user


class RightsForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)
    reveals = forms.BooleanField(label="May reveal masked secrets", required=False, help_text="Admins always may.")
    active = forms.BooleanField(label="Active", required=False, help_text="Turning this off ends every session.")

    def __init__(self, user: User, editor: User, data: QueryDict | None) -> None:
        account = account_of(user)
        super().__init__(data, initial={"role": role_of(user), "reveals": account.reveals, "active": user.is_active})
        self.user = user
        # Admins cannot change themselves, so one always remains.
        self.fields["active"].disabled = user == editor
        self.fields["role"].disabled = self.fields["reveals"].disabled = user == editor or bool(account.identity)

    @transaction.atomic
    def save(self) -> None:
        self.user.is_active = self.cleaned_data["active"]
        self.user.save(update_fields=["is_active"])
        assign(self.user, self.cleaned_data["role"], self.cleaned_data["reveals"])
